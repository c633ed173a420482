import { chmodSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { parse } from "dotenv";
import { Problem } from "../../lib/problem.ts";

const OWNER_ONLY = 0o600;

/** A .env only ever gains values, and only its owner can read it. An empty `value` leaves a line to fill in. */
export function addVariable(path: string, name: string, value: string): void {
  const before = existsSync(path) ? readFileSync(path, "utf8") : "";
  const after = withVariable(before, name, value);
  if (existsSync(path)) chmodSync(path, OWNER_ONLY);
  if (after !== before) writeFileSync(path, after, { mode: OWNER_ONLY });
}

/** Fills in a blank `NAME=` or adds a line, and keeps every other character of `text`. */
export function withVariable(text: string, name: string, value: string): string {
  const present = parse(text)[name];
  if (present?.trim() || (present !== undefined && !value)) return text;
  const written = quoted(name, value);
  const blank = new RegExp(String.raw`^(\uFEFF?[ \t]*(?:export +)?${name}[ \t]*=)(?:[ \t]*(?:""|''))?[ \t]*$`, "gm");
  const filled = text.replace(blank, (_line, start: string) => start + written);
  return parse(filled)[name] === value ? filled : withLines(text, [`${name}=${written}`]);
}

/** Appends in the file's own line endings. */
export function withLines(text: string, lines: string[]): string {
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const gap = text === "" || text.endsWith("\n") ? "" : newline;
  return text + gap + lines.map((line) => line + newline).join("");
}

/** Bare where possible, because `docker run --env-file` keeps quotes as part of the value. */
function quoted(name: string, value: string): string {
  const spellings = ["", "'", "`", '"'].map((quote) => quote + value + quote);
  const safe = /^['"`]/.test(value) ? spellings.slice(1) : spellings;
  const spelling = safe.find((each) => !/[\r\n]/.test(each) && parse(`${name}=${each}`)[name] === value);
  if (spelling !== undefined) return spelling;
  throw new Problem(`the value of ${name} cannot be written on one line of .env.`, "Check that it was copied whole.");
}
