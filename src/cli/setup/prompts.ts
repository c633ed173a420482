import * as clack from "@clack/prompts";
import type { z } from "zod";

export { intro, log, outro } from "@clack/prompts";

/** The person pressed Ctrl-C, Ctrl-D or Escape at a question. */
export class Cancelled extends Error {}

/** As a shell reports a command that Ctrl-C ended. */
export const CANCELLED_CODE = 130;

export interface Option {
  value: string;
  label?: string;
  hint?: string;
}

type Field = z.ZodType<string, string>;

const MOST_ROWS = 10;
const CTRL_D = "\x04";

export function hasTerminal(): boolean {
  return process.stdin.isTTY === true && process.stdout.isTTY === true;
}

/** The first option is the suggested one. A list that is too long to show is searched by typing. */
export async function choose(message: string, options: Option[], signal?: AbortSignal): Promise<string> {
  const question = { message, options, maxItems: MOST_ROWS, signal, output: terminal() };
  if (options.length <= MOST_ROWS) return answered(await clack.select(question));
  const validate = (picked: unknown): string | undefined => (picked ? undefined : "Nothing matches that.");
  return answered(await clack.autocomplete({ ...question, validate }));
}

/** Enter alone takes `suggested`. */
export async function askText(message: string, field: Field, suggested = "", signal?: AbortSignal): Promise<string> {
  const validate = (typed = ""): string | undefined => errorIn(field, typed || suggested);
  const question = { message, placeholder: suggested, defaultValue: suggested, validate, signal, output: terminal() };
  const typed = await clack.text(question);
  return field.parse(answered(typed).trim());
}

export async function askSecret(message: string, field: Field, signal?: AbortSignal): Promise<string> {
  const validate = (typed = ""): string | undefined => (typed ? errorIn(field, typed) : "Paste it, then press Enter.");
  const typed = await clack.password({ message, validate, clearOnError: true, signal, output: terminal() });
  return field.parse(answered(typed).trim());
}

export async function confirm(message: string): Promise<boolean> {
  return answered(await clack.confirm({ message, output: terminal() }));
}

/** On a line of its own and outside the frame, so that it can be clicked or copied whole. */
export function showLink(url: string): void {
  console.log(`\n${url}\n`);
}

/** The terminal, made ready for a question. */
function terminal(): NodeJS.WriteStream {
  // Ctrl-D closes clack's input, and the question would never be answered.
  clack.updateSettings({ aliases: { [CTRL_D]: "cancel" } });
  // One that was given no size, as in some containers, reports 0 by 0, and clack would wrap at every letter.
  const { stdout } = process;
  stdout.columns ||= 80;
  stdout.rows ||= 24;
  return stdout;
}

function errorIn(field: Field, typed: string): string | undefined {
  return field.safeParse(typed.trim()).error?.issues[0]?.message.replace("\n", " ");
}

function answered<Value>(answer: Value | typeof clack.CANCEL_SYMBOL): Value {
  if (clack.isCancel(answer)) throw new Cancelled();
  return answer;
}
