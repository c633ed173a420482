// The virtual shell's programs: just-bash's, mended or refused where they are known to be wrong, and a few of our own.

import { type CustomCommand, defineCommand, getCommandNames } from "just-bash";
import { awk } from "./awk.ts";
import { runOnBytes } from "./bytes.ts";
import { date } from "./date.ts";
import { grep } from "./grep.ts";
import { node } from "./javascript.ts";
import { jq } from "./jq.ts";
import { python } from "./python.ts";
import { sed } from "./sed.ts";
import { RUN, runByShebang } from "./shebang.ts";
import type { ShellFs } from "./shell-files.ts";
import { SMALL_TOOLS } from "./small-tools.ts";
import { sqlite3 } from "./sqlite.ts";
import { failure, type Tool, Unsupported } from "./tool.ts";

const READS_TEXT = /^(awk|sed|grep|rg|sort|uniq|comm|join|paste|tr|tac|rev|nl|fold|(un)?expand|column|diff)$/;
const OWN_REFUSAL =
  /^(\w+): ((invalid|unrecognized|unknown) (option|predicate|number of)|invalid regular|Unexpected token|.*(not supported|not permitted|unsupported|not implemented)).*/im;

export function programs(fs: ShellFs, refuse: (reason: string) => void): CustomCommand[] {
  const script: Tool = (args, { signal }, run) => fs.terminal.hold(() => run(args), signal, true);
  const tools: Record<string, Tool> = {
    ...SMALL_TOOLS,
    awk,
    date,
    grep,
    jq,
    sed,
    sqlite3,
    [RUN]: runByShebang,
    bash: script,
    sh: script,
    "js-exec": (args, { signal }, run) => fs.terminal.hold(() => run(args), signal, false),
    python3: python(fs),
    python: python(fs),
    node: node(fs),
  };
  const names = new Set([...getCommandNames(), ...Object.keys(tools)]);
  return [...names].map((name) =>
    defineCommand(name, async (args, context) => {
      const original = context.origCommand ?? (() => Promise.reject(new Error("not found")));
      const run = READS_TEXT.test(name) ? (words: string[]) => runOnBytes(name, words, context, original) : original;
      try {
        const result = await (tools[name]?.(args, context, run) ?? run(args));
        const [complaint, source] = OWN_REFUSAL.exec(result.stderr) ?? [];
        if (complaint && source === name && name !== "bash") refuse(complaint);
        // just-bash's count of the output no longer holds once that is changed.
        return { ...result, stderr: result.stderr + fs.takeStderr(), internalOutputAccounting: undefined };
      } catch (error) {
        if (!(error instanceof Unsupported)) throw error;
        refuse(`${name}: ${error.message}`);
        return failure(`${name}: ${error.message}`);
      }
    }),
  );
}
