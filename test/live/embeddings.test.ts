import { expect, test } from "vitest";
import { openLibrary } from "../features/knowledge/library.ts";
import { startEmbedder } from "./servers.ts";

const FILES = {
  "h/pets.md": "Dogs must stay on a leash.",
  "h/leave.md": "Staff get twenty-five days of paid holiday.",
  "h/fees.md": "A berth costs 31 crowns a night.",
  "h/fire.md": "Extinguishers hang at the end of each pontoon.",
  // More tokens in a passage than the model reads.
  "h/figures.md": Array.from({ length: 500 }, (_, n) => `${n},${n % 7};`).join(""),
};

test("a real model under llama.cpp finds passages that share no word with the question", async (context) => {
  await using embedder = await startEmbedder();
  const embeddings = { baseUrl: embedder.baseUrl, model: "all-MiniLM-L6-v2" };
  const { search, until } = await openLibrary(context, FILES, { embeddings });
  await until(/^h: 5 documents for the member tier$/);
  const best = async (query: string) => /source "h\/(\w+)/.exec(await search(query))?.[1];
  expect(await best("Can I bring my puppy?")).toBe("pets");
  expect(await best("employee vacation allowance")).toBe("leave");
  expect(await best("something is burning")).toBe("fire");
  expect(await best("499")).toBe("figures");
});
