// `python3` for the virtual shell, made to behave as the real program does.

import { LAUNCHER } from "./python-launcher.ts";
import type { ShellFs } from "./shell-files.ts";
import type { Tool } from "./tool.ts";

/** They change nothing that can be seen here. */
const IGNORED_OPTION = /^-[uBIEsSqO]+$/;

export function python(fs: ShellFs): Tool {
  return async (given, { signal }, run) => {
    const start = given.findIndex((word) => !IGNORED_OPTION.test(word));
    const [first = "-", ...rest] = start < 0 ? [] : given.slice(start);
    if (/^-./.test(first) && !(/^-[cm]$/.test(first) && rest.length > 0)) return run(given);
    const words = first === "-" ? ["-", ""] : first.startsWith("-") ? [first] : ["file", first];
    // A JSON list of strings is a Python one.
    const program = `${LAUNCHER}launch(*${JSON.stringify([...words, ...rest])})`;
    const result = await fs.terminal.hold(() => run(["-c", program]), signal, false);
    // A program that recodes text means to.
    fs.recoded.clear();
    return result;
  };
}
