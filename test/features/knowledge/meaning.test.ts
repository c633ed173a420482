import { json } from "node:stream/consumers";
import { expect, type TestContext } from "vitest";
import { MINUTE } from "../../../src/lib/time.ts";
import { DIALECTS } from "../../store/setup.ts";
import { test } from "../../support/concurrent.ts";
import { startWeb } from "../../support/web.ts";
import { openLibrary } from "./library.ts";

const FILES = {
  "h/pets.md": "# Pets\n\nDogs stay on a leash.\n\n# Cars\n\nPark behind the shed.",
  "h/fees.md": `A berth costs 31 crowns. ${"And so on. ".repeat(100)}`,
};
const EMBEDDED = /^h: 2 documents for the member tier$/;

/** A model of three ideas, which refuses long texts as llama.cpp does. */
async function startEmbedder(context: TestContext) {
  const web = await startWeb();
  context.onTestFinished(web.close);
  const server = { isDown: false, texts: [] as string[], keys: new Set(), baseUrl: `${web.origin}/v1/` };
  web.route("/v1/embeddings", async (request, response) => {
    const { input } = await json(request);
    server.keys.add(request.headers.authorization);
    if (server.isDown) return response.writeHead(400).end("Budget has been exceeded, by a request that is too large");
    if (input.some((text) => text.length > 800)) return response.writeHead(500).end("input is too large to process");
    server.texts.push(...input);
    const ideas = [/dog|puppy/i, /crowns|price/i, /park|vehicle/i];
    const data = input.map((text, index) => ({
      index,
      embedding: [...ideas.map((idea) => Number(idea.test(text))), 0.1],
    }));
    response.end(JSON.stringify({ data: data.reverse(), usage: { prompt_tokens: 1_000_000 } }));
  });
  return server;
}

test.for(DIALECTS)(
  "on %s, meaning finds what keywords miss, is paid for once, and an outage leaves keywords",
  async (dialect, context) => {
    const server = await startEmbedder(context);
    const embeddings = { baseUrl: server.baseUrl, model: "text-embedding-3-small", apiKey: "made-up-key-4471" };
    const { stage, search, until, put } = await openLibrary(context, FILES, { dialect, embeddings });
    await until(EMBEDDED);
    expect(await search("puppy")).toMatch(/^<rt:passage>\nsource "h\/pets.md", Pets\n/);
    expect(await search("price")).toMatch(/^<rt:passage>\nsource "h\/fees.md"/);
    expect([...server.keys]).toEqual(["Bearer made-up-key-4471"]);
    expect((await stage.run(["usage"])).stdout).toMatch(/\(knowledge\).*\$0\.0[2-9]/);

    server.texts.length = 0;
    put("h/pets.md", FILES["h/pets.md"].replace("shed", "crane"));
    await stage.until("the edit to be embedded", () => {
      stage.time.advance(3000);
      return server.texts.length > 0;
    });
    expect(server.texts).toEqual([expect.stringContaining("crane")]);

    server.isDown = true;
    put("h/new.md", `${"And so on. ".repeat(30)}A vehicle needs a pass.`);
    await until(/3 documents.*1 passage still to embed/);
    expect(await search("leash")).toMatch(/^Only keywords were searched[\s\S]*Dogs/);
    server.isDown = false;
    stage.time.advance(10 * MINUTE);
    await until(/^h: 3 documents for the member tier$/);
    expect(await search("park")).toContain("needs a pass");
  },
);

test("another model embeds everything afresh", async (context) => {
  const server = await startEmbedder(context);
  const { stage, until } = await openLibrary(context, FILES, { embeddings: { baseUrl: server.baseUrl, model: "one" } });
  await until(EMBEDDED);
  server.texts.length = 0;
  stage.configure({ embeddings: { baseUrl: server.baseUrl, model: "two" } });
  await stage.restart();
  await stage.until("all passages to be embedded", () => {
    stage.time.advance(3000);
    return server.texts.length === 3;
  });
  expect((await stage.run(["doctor"])).output).toMatch(/embeddings: two at .* 4 dimensions/);
});
