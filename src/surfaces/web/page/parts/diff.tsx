import { structuredPatch } from "diff";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

const PATIENCE_MS = 500;

export function Diff({ before, after }: { before: string; after: string }): JSX.Element {
  return useMemo(() => {
    const patch = structuredPatch("", "", before, after, "", "", { context: 3, timeout: PATIENCE_MS });
    if (!patch) return <p class="small">The two differ too much to compare.</p>;
    if (patch.hunks.length === 0) return <p class="small">The text is the same.</p>;
    const lines = patch.hunks.flatMap(({ newStart, lines }) => [`@ line ${newStart}`, ...lines]);
    return <pre class="diff">{lines.filter((line) => !line.startsWith("\\")).map(lineOf)}</pre>;
  }, [before, after]);
}

function lineOf(line: string): JSX.Element {
  if (line.startsWith("+")) return <ins>{line}</ins>;
  if (line.startsWith("-")) return <del>{line}</del>;
  return <span class={line.startsWith("@") ? "small" : undefined}>{line}</span>;
}
