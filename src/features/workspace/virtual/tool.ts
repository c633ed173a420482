import { isUtf8 } from "node:buffer";
import type { ExecResult, ResolvedCommandContext } from "just-bash";

export const REAL_SHELL =
  "This is the virtual shell. Do it another way, or ask the owner to install bubblewrap for a real one (`roundtable doctor` explains how).";

/** A form that the virtual shell would get wrong. It ends the whole command, so that no later step uses a wrong result. */
export class Unsupported extends Error {}

/** A program of the virtual shell. `run` is just-bash's program of the same name. */
export type Tool = (
  args: string[],
  context: ResolvedCommandContext,
  run: (args: string[]) => Promise<ExecResult>,
) => Promise<ExecResult>;

export function failure(message: string): ExecResult {
  return { stdout: "", stderr: `${message}\n`, exitCode: 1 };
}

export function bytesResult(bytes: Buffer): Pick<ExecResult, "stdout" | "stdoutKind" | "stdoutEncoding"> {
  // just-bash miscounts bytes when errors are sent elsewhere, and fails, so text is given as text.
  if (isUtf8(bytes)) return { stdout: bytes.toString(), stdoutKind: "text" };
  return { stdout: bytes.toString("latin1"), stdoutKind: "bytes", stdoutEncoding: "binary" };
}

export function stdinOf({ stdin }: ResolvedCommandContext): Buffer {
  return Buffer.from(String(stdin), "latin1");
}

/** The contents of those arguments that name a file. */
export async function filesAmong(args: string[], { fs, cwd }: ResolvedCommandContext): Promise<Map<string, Buffer>> {
  const files = new Map<string, Buffer>();
  for (const name of args.filter((word) => !word.includes("\0"))) {
    const path = fs.resolvePath(cwd, name);
    if ((await fs.stat(path).catch(() => undefined))?.isFile)
      files.set(name, Buffer.from(await fs.readFileBuffer(path)));
  }
  return files;
}

export type Option = [name: string, value?: string];

/** Splits arguments as getopt does. The letters in `valued` take a value, and those in `attached` may have one attached. */
export function parseOptions(args: string[], valued: string, attached = ""): { options: Option[]; operands: string[] } {
  const options: Option[] = [];
  const operands: string[] = [];
  const rest = [...args];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === "--") operands.push(...rest.splice(0));
    else if (word.startsWith("--")) options.push(word.split(/=(.*)/s, 2) as Option);
    else if (!/^-./.test(word)) operands.push(word);
    else {
      const [, flags = "", letter, value] = new RegExp(`^-([^${valued}${attached}]*)(.)?(.*)`, "s").exec(word) ?? [];
      options.push(...(flags.match(/\d+|./gs) ?? []).map((flag): Option => [`-${flag}`]));
      if (letter) options.push([`-${letter}`, value || (valued.includes(letter) ? (rest.shift() ?? "") : undefined)]);
    }
  }
  return { options, operands };
}

export function spell(options: Option[]): string[] {
  return options.flatMap(([name, value]) => {
    if (value === undefined) return [name];
    return name.startsWith("--") ? [`${name}=${value}`] : [name, value];
  });
}
