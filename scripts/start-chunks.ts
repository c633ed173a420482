// Automatic splitting makes a start read some 180 files, and Node spends longer finding them than running them.
import type { CodeSplittingGroup, OutputChunk, RolldownOutput } from "rolldown";

/** The modules with which `roundtable start` begins each of its steps. */
const START = /src\/(cli\/(main|start|run-bot)|features\/[^/]+\/feature)\.ts$/;

/** The start's files. Each holds the part of it that these modules need too, so that they load no more than that. */
const STAGES: Record<string, RegExp> = {
  main: /src\/cli\/main\.ts$/,
  config: /src\/(index|cli\/start)\.ts$/,
  store: /src\/cli\/(send|usage|backup|restore)\.ts$/,
  base: /src\/base\.ts$/,
  app: /src\/(app|features\/[^/]+\/feature)\.ts$/,
  bot: START,
};

/** Goes by a trial build. Left to follow the imports itself, Rolldown would add whatever an index file re-exports. */
export function startChunks({ output }: RolldownOutput): CodeSplittingGroup[] {
  const chunks = output.filter((file): file is OutputChunk => file.type === "chunk");
  const atStart = modulesLoadedWith(START, chunks);
  return Object.entries(STAGES).map(([name, first]) => {
    const modules = modulesLoadedWith(first, chunks).intersection(atStart);
    return { name, test: (id) => modules.has(id), includeDependenciesRecursively: false };
  });
}

function modulesLoadedWith(first: RegExp, chunks: OutputChunk[]): Set<string> {
  const loaded = new Set(chunks.filter(({ moduleIds }) => moduleIds.some((id) => first.test(id))));
  // A set's loop also visits what is added during it.
  for (const { imports } of loaded) {
    for (const chunk of chunks) if (imports.includes(chunk.fileName)) loaded.add(chunk);
  }
  return new Set([...loaded].flatMap(({ moduleIds }) => moduleIds));
}
