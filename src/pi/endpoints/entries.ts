import { readFileSync } from "node:fs";

interface Definition {
  id: string;
  baseUrl?: string;
  contextWindow?: number;
}

interface Provider {
  baseUrl?: string;
  models?: Definition[];
  modelOverrides?: Record<string, Partial<Definition>>;
}

/** A string, which is kept, or else the comments and trailing commas that Pi allows. */
const NOT_JSON = /("(?:\\.|[^"\\])*")|\/\/.*|,(?=(?:\s|\/\/.*$)*[}\]])|^\uFEFF/gm;

/**
 * The models that models.json places on a server, by ref, with the window written for each. Pi cannot tell: it reads
 * a missing window as 128,000.
 */
export function readEntries(path: string): Map<string, number | undefined> {
  const entries = new Map<string, number | undefined>();
  try {
    const providers: Record<string, Provider> = JSON.parse(
      readFileSync(path, "utf8").replace(NOT_JSON, "$1"),
    ).providers;
    for (const [name, { baseUrl, models = [], modelOverrides }] of Object.entries(providers)) {
      for (const { id, contextWindow } of models.filter((model) => model.baseUrl ?? baseUrl)) {
        entries.set(`${name}/${id}`, modelOverrides?.[id]?.contextWindow ?? contextWindow);
      }
    }
  } catch {
    // Pi reports a file that is broken, and takes no model from it.
  }
  return entries;
}
