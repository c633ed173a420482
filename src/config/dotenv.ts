import { chmodSync, existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { parse } from "dotenv";
import { explain, Problem } from "../lib/problem.ts";
import { PROXY_VARIABLE } from "../lib/proxy/settings.ts";

const OTHERS = 0o077;
const VARIABLE = /\b[A-Z][A-Z0-9]*_[A-Z0-9_]+\b/;
const CURLY_QUOTED = /^[“”„‘’].*[“”‘’]$/;
const HALF_QUOTED = /^"[^"]*$|^'[^']*$/;
const QUOTED_THEN_ENDED = /^(["']).*\1\s*[;,]$/;

/** A request with any other key fails before it is sent, so no provider would refuse it. */
export const KEY_RULE = {
  pattern: /^\p{ASCII}*$/u,
  cause: "holds an invisible or other character that no key has.",
  fix: "Copy the whole key again from its provider.",
};

const slip = (what: string, fix: string): Problem => new Problem(`config .env: ${what}`, fix);

/** A variable that the environment already sets wins over the file. A proxy's does so in either case. */
export function loadDotenv(path: string): void {
  if (!existsSync(path)) {
    if (existsSync(`${path}.txt`)) throw slip("the file was saved as .env.txt.", "Rename it to .env.");
    return;
  }
  if (statSync(path).isDirectory()) {
    throw slip("it is a folder.", "Move it away, and make .env a file of NAME=value lines.");
  }
  const unset = Object.entries(readVariables(readFileSync(path, "utf8"))).filter(([name]) => !isSet(name));
  Object.assign(process.env, Object.fromEntries(unset));
}

function isSet(name: string): boolean {
  const spellings = PROXY_VARIABLE.test(name) ? [name.toUpperCase(), name.toLowerCase()] : [name];
  return spellings.some((spelling) => process.env[spelling]);
}

/**
 * The variables of a .env file that have a value. Throws for a slip that would otherwise show only later, as a key
 * that is missing or refused. No message quotes a value or a line, since either may be a secret.
 */
export function readVariables(text: string): Record<string, string> {
  const entries = Object.entries(parse(text)).map(([name, value]) => [name, value.trim()] as const);
  if (text.includes("\0") || entries.some(([, value]) => value.includes("\ufffd"))) {
    throw slip("the file is not UTF-8 text.", "Save it again as UTF-8.");
  }
  const lines = text.split(/\r\n?|\n/);
  for (const [name, value] of entries) {
    if (CURLY_QUOTED.test(value))
      throw slip(`${name} is in curly quotes, as a word processor types them.`, "Remove them.");
    if (HALF_QUOTED.test(value)) throw slip(`the quote that opens ${name} is not closed.`, "Close it, or remove it.");
    if (QUOTED_THEN_ENDED.test(value))
      throw slip(`${name} has a ${value.at(-1)} after its closing quote.`, "Remove it.");
    if (name.endsWith("_API_KEY") && !KEY_RULE.pattern.test(value))
      throw slip(`${name} ${KEY_RULE.cause}`, KEY_RULE.fix);
    // The last line for a name wins, as the blank one does in a copy of .env.example with a value pasted at its top.
    if (!value && lines.some((line) => parse(line)[name]?.trim())) {
      throw slip(`${name} has a value, but a later line leaves it blank.`, "Remove one of the two.");
    }
  }
  const values = entries.map(([, value]) => value);
  const unread = lines.findIndex((line) => isUnreadSetting(line.trim(), values));
  if (unread >= 0) {
    throw slip(
      `line ${unread + 1} is not of the form NAME=value.`,
      "Write it that way with nothing in front, or start it with # to make it a comment.",
    );
  }
  return Object.fromEntries(entries.filter(([, value]) => value));
}

/** Whether other users of the machine have any right to a project's .env. Windows has no such modes. */
export function isDotenvExposed(projectDir: string): boolean {
  const found = statSync(join(projectDir, ".env"), { throwIfNoEntry: false });
  return process.platform !== "win32" && found?.isFile() === true && (found.mode & OTHERS) !== 0;
}

/** Keeps a .env to its owner. Returns what there is to tell, if it was not so already. */
export function tightenDotenv(projectDir: string): string | undefined {
  if (!isDotenvExposed(projectDir)) return undefined;
  const path = join(projectDir, ".env");
  try {
    chmodSync(path, statSync(path).mode & 0o700);
    return "Other users of this machine could read .env. Now only its owner can.";
  } catch (error) {
    return `Other users of this machine can read .env, and that could not be changed: ${explain(error)}. Run chmod 600 .env as its owner.`;
  }
}

/** dotenv passes over lines such as `set NAME=value`. A line within a quoted value of several lines is not one. */
function isUnreadSetting(line: string, values: string[]): boolean {
  if (line.startsWith("#") || !VARIABLE.test(line) || Object.keys(parse(line)).length > 0) return false;
  const unquoted = line.replace(/["'`]\s*(#.*)?$/, "");
  return !values.some((value) => value.includes(unquoted));
}
