// Automatic splitting makes a start read some 180 files, and Node spends longer finding them than running them.
import type { CodeSplittingGroup, OutputChunk, RolldownOutput } from "rolldown";

/** The stages of a start, each by the modules that it begins with. Lighter commands stop after an earlier one. */
const STAGES: Record<string, RegExp> = {
  main: /src\/cli\/main\.ts$/,
  config: /src\/(config\/load|cli\/lifetime)\.ts$/,
  store: /src\/store\/backends\/open\.ts$/,
  base: /src\/base\.ts$/,
  app: /src\/(app|features\/[^/]+\/feature)\.ts$/,
  bot: /src\/cli\/run-bot\.ts$/,
};

/**
 * One chunk for each stage, with what it loads in a trial build and no earlier stage does. Left to follow the imports
 * itself, Rolldown would add whatever an index file re-exports.
 */
export function startChunks({ output }: RolldownOutput): CodeSplittingGroup[] {
  const chunks = output.filter((file): file is OutputChunk => file.type === "chunk");
  return Object.entries(STAGES).map(([name, first]) => {
    const loaded = new Set(chunks.filter(({ moduleIds }) => moduleIds.some((id) => first.test(id))));
    // A set's loop also visits what is added during it.
    for (const { imports } of loaded) {
      for (const chunk of chunks) if (imports.includes(chunk.fileName)) loaded.add(chunk);
    }
    const modules = new Set([...loaded].flatMap(({ moduleIds }) => moduleIds));
    return { name, test: (id) => modules.has(id), includeDependenciesRecursively: false };
  });
}
