import { effortLabel } from "../../lib/levels.ts";
import { small } from "../../lib/text/words.ts";
import { inShort } from "../../lib/time.ts";
import type { Post } from "../outbox/outbox.ts";
import type { Choice, Step, Turn } from "../records/turn.ts";

const STEPS_SHOWN = 4;
const MARKS: Record<Step["result"], string> = { ran: "✓", failed: "✗", held: "⏸" };

interface Progress {
  effort?: Choice["effort"];
  ms: number;
  running: ReadonlySet<Step>;
  /** Why the turn stands still. */
  wait?: string;
}

/** The post that stands in for a slow turn's answer. */
export function workingPost({ id, trace }: Turn, { effort, ms, running, wait }: Progress): Post {
  const title = effort ? `Working (${effortLabel(effort)} effort)…` : "Working…";
  const steps = trace.tools.slice(-STEPS_SHOWN).map((step) => {
    const mark = running.has(step) ? "▸" : MARKS[step.result];
    return `${mark} ${step.words ?? `Using \`${step.name}\``}`;
  });
  return {
    text: `${title}\n${small([...steps, wait ?? "", `${inShort(ms)} so far`].join("\n"))}`,
    buttons: [{ id: `stop:${id}`, label: "Stop", tone: "no" }],
    silent: true,
  };
}
