import { setImmediate } from "node:timers/promises";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { batched } from "../../src/pi/batched.ts";

const HOUR = 3_600_000;

function open(holdMs: () => number) {
  let source: ReadableStreamDefaultController;
  const cancelled = [];
  const body = new ReadableStream({
    start(controller) {
      source = controller;
    },
    cancel: (why) => void cancelled.push(why),
  });
  const response = batched(new Response(body, { headers: { "x-id": "7" } }), holdMs);
  const reader = response.body.getReader();
  const send = async (...texts: string[]) => {
    for (const text of texts) source.enqueue(Buffer.from(text));
    await setImmediate();
  };
  return { response, source, reader, cancelled, send, next: async () => (await reader.read()).value?.toString() };
}

test("with no hold a chunk passes at once, under the response's own headers", async () => {
  const { response, send, next } = open(() => 0);
  await send("one");
  expect([await next(), response.headers.get("x-id")]).toEqual(["one", "7"]);
});

test("chunks that are held come as one, even if nothing follows them", async () => {
  const { send, next } = open(() => 20);
  await send("one ", "two");
  expect(await next()).toBe("one two");
  await send("three");
  expect(await next()).toBe("three");
});

test("the end of the body waits for no hold", async () => {
  const { source, send, next } = open(() => HOUR);
  await send("one ", "two");
  source.close();
  expect([await next(), await next()]).toEqual(["one two", undefined]);
});

test("what came before a broken connection is read before the error", async () => {
  const { source, send, next } = open(() => HOUR);
  await send("the provider's last words");
  source.error(new Error("terminated"));
  await setImmediate();
  expect(await next()).toBe("the provider's last words");
  await expect(next()).rejects.toThrow("terminated");
});

test("a reader that gives up ends the request", async () => {
  const { reader, cancelled, send } = open(() => HOUR);
  await send("one");
  await reader.cancel("stopped");
  expect(cancelled).toEqual(["stopped"]);
});

test("whatever the holds, the body stays the same", async () => {
  const chunks = fc.array(fc.tuple(fc.string({ minLength: 1 }), fc.constantFrom(0, 1, HOUR)), { maxLength: 12 });
  const property = fc.asyncProperty(chunks, async (script) => {
    let hold = 0;
    const { response, reader, source, send } = open(() => hold);
    reader.releaseLock();
    const text = response.text();
    for (const [chunk, ms] of script) {
      hold = ms;
      await send(chunk);
    }
    source.close();
    expect(await text).toBe(script.map(([chunk]) => chunk).join(""));
  });
  await fc.assert(property, { seed: 19, numRuns: 100 });
});
