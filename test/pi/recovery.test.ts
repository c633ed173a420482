import { expect, test } from "vitest";
import { Transcript } from "../../src/pi/transcript.ts";
import { converse, failing, shown } from "./conversation.ts";

const LOOK = { toolCalls: [{ name: "look" }] };
const CALL_AS_TEXT = '<tool_call>\n{"name": "look", "arguments": {}}\n</tool_call>';

function photo({ project }, name: string, bytes = 10) {
  project.write(`data/${name}`, "x".repeat(bytes));
  return { path: name, name, mimeType: "image/png" };
}

const imagesIn = (request) => shown(request).match(/(?<=;base64,)[^"]+/g) ?? [];

test("a refused message is withdrawn at once, whatever the refusal says, and the rest stays", async (context) => {
  const { say, hosted } = await converse(context, { model: "anthropic/claude-sonnet-5-5" });
  hosted.script = (body) => (shown(body).includes("TRIGGER") ? { text: "", stop: "refusal" } : { text: "Done." });
  await say("My boat is Petrel");
  expect(await say("TRIGGER")).toMatchObject({ cause: "refusal" });
  expect(await say("What is 2+2?")).toMatchObject({ said: "Done." });
  expect(hosted.bodies).toHaveLength(3);
  expect(shown(hosted.bodies[2])).toMatch(/Petrel.*was removed.*2\+2/);
});

test("history that a provider has begun to refuse is left behind at the next message", async (context) => {
  const { say, play, last } = await converse(context);
  await say("TRIGGER");
  play((request) => (shown(request).includes("TRIGGER") ? { finish: "content_filter" } : "Done."));
  expect(await say("Hello")).toMatchObject({ cause: "refusal" });
  expect(await say("Hello again")).toMatchObject({ said: "Done.", repairs: ["history"] });
  expect(await say("And again")).toMatchObject({ said: "Done.", repairs: [] });
  expect(last()).toMatch(/Hello again.*And again/);
});

test("a call that the provider will not take back is replaced by a summary", async (context) => {
  const { say, play, replies, last } = await converse(context);
  await say("My boat is Petrel");
  replies({ toolCalls: [{ name: "no.good" }] }, failing(400, "Invalid function name"));
  expect(await say("Look")).toMatchObject({ cause: "bad request" });
  play((request) => {
    if (request.tools.length === 0) return "The boat is Petrel.";
    return shown(request).includes('"no.good"') ? failing(400, "Invalid function name") : "Done.";
  });
  expect(await say("Hello")).toMatchObject({ said: "Done.", repairs: ["history"] });
  expect(last()).toContain("The boat is Petrel.");
});

test("a message that makes the server itself fail does not fail the next", async (context) => {
  const { say, play } = await converse(context);
  play((request) => (shown(request).includes("POISON") ? failing(500, "template error") : "Done."));
  expect(await say("POISON")).toMatchObject({ cause: "server error" });
  expect(await say("Hello")).toMatchObject({ said: "Done." });
});

test.for([400, 401, 403, 404, 429, 500, 503])(
  "a run of %i errors removes no message and no image",
  async (status, context) => {
    const chat = await converse(context);
    await chat.say("First", { images: [photo(chat, "a.png")] });
    chat.play(() => failing(status, "No"));
    await chat.say("Second", { images: [photo(chat, "b.png")] });
    await chat.say("Third");
    chat.play(() => "Done.");
    expect(await chat.say("Fourth")).toMatchObject({ said: "Done.", repairs: [] });
    expect(chat.last()).toMatch(/First.*Second.*Third.*Fourth/);
    expect(imagesIn(chat.requests.at(-1))).toHaveLength(2);
  },
);

test("an image that is rejected goes by name, and earlier ones stay", async (context) => {
  const chat = await converse(context);
  await chat.say("First", { images: [photo(chat, "a.png")] });
  chat.play((request) => (imagesIn(request).length > 1 ? failing(400, "Could not process image") : "Done."));
  expect(await chat.say("Second", { images: [photo(chat, "b.png")] })).toMatchObject({
    said: "Done.",
    repairs: ["images"],
  });
  expect(chat.last()).toContain("The image b.png was removed");
  expect(imagesIn(chat.requests.at(-1))).toHaveLength(1);
});

test("past 10 MB the older images go many at a time, and the transcript holds none of their bytes", async (context) => {
  const chat = await converse(context);
  for (let day = 1; day <= 8; day++) await chat.say("Look", { images: [photo(chat, `day${day}.png`, 2_000_000)] });
  expect(chat.requests.map((request) => imagesIn(request).length)).toEqual([1, 2, 3, 4, 5, 2, 3, 4]);
  expect(chat.last()).toContain("day1.png is no longer shown");
  await chat.say("All", { images: [1, 2, 3, 4, 5, 6].map((n) => photo(chat, `all${n}.png`, 2_000_000)) });
  expect(imagesIn(chat.requests.at(-1))).toHaveLength(5);
  expect(chat.stored.join("").length).toBeLessThan(50_000);
});

test("an empty reply after a tool is asked for again, and a second one is a failure", async (context) => {
  const { say, replies, requests } = await converse(context);
  replies({ text: "Let me look.", ...LOOK }, "", "At six.");
  expect(await say("When?")).toMatchObject({ kind: "answered", said: "Let me look.\nAt six." });
  replies({ text: "Let me look.", ...LOOK }, " ", "[silent]");
  expect(await say("When?")).toMatchObject({ cause: "empty" });
  replies({ reasoning: "Hmm", finish: "length" }, { text: "<think>Hmm", finish: "length" });
  expect(await say("When?")).toMatchObject({ cause: "only thinking" });
  expect(requests).toHaveLength(8);
});

test("the silence marker is an answer only where the turn may stay silent", async (context) => {
  const { say, replies } = await converse(context);
  replies("[silent]", "[silent]", "Nothing new. [silent]");
  expect(await say("Check", { maySkip: true })).toMatchObject({ kind: "answered", said: "" });
  expect(await say("Check")).toMatchObject({ kind: "answered", said: "Nothing new." });
});

test("a call written as text is never run or shown, and is asked for once more", async (context) => {
  const { say, replies, last } = await converse(context);
  replies({ text: CALL_AS_TEXT, tokenMs: 1 }, LOOK);
  const mended = await say("Look");
  expect(mended).toMatchObject({ said: "Done.", calls: [{ name: "look" }] });
  expect(mended.drafts.join("")).toBe("Done.");
  replies(CALL_AS_TEXT, CALL_AS_TEXT);
  expect(await say("Look")).toMatchObject({ cause: "call as text", said: "", calls: [] });
  expect(last()).not.toContain("<tool_call>");
});

test("roles alternate after a hold, an empty reply and a failure", async (context) => {
  const { say, replies, requests } = await converse(context);
  replies(LOOK, LOOK, "", "", failing(401, "No"));
  await say("Hold", { callTool: async () => ({ text: "Held.", ends: true }) });
  for (const text of ["Go ahead", "Fail", "Hello"]) await say(text);
  for (const { body } of requests) {
    const roles = body.messages.slice(1).filter((message) => message.role !== "tool" && !message.tool_calls);
    expect(roles.map(({ role }) => role).join()).toMatch(/^user(,assistant,user)*$/);
  }
});

test("Retry-After is waited for, unless a fallback can take over or it is too long", async (context) => {
  const { say, replies, requests } = await converse(context);
  const limited = (seconds: string) => failing(429, "Slow down", { "retry-after": seconds });
  replies(limited("0.3"), "Done.", limited("30"), limited("3600"));
  expect(await say("One")).toMatchObject({ said: "Done.", waits: [300] });
  expect(requests[1].at - requests[0].at).toBeGreaterThanOrEqual(290);
  expect(await say("Two", { hasFallback: true })).toMatchObject({ cause: "rate limit", waits: [] });
  expect(await say("Three")).toMatchObject({ retryAfterMs: 3_600_000, waits: [] });
});

test("Gemini takes over after another model's call from a new user turn", async (context) => {
  const { say, replies, hosted, stored } = await converse(context);
  replies(LOOK, failing(401, "No"));
  await say("Look");
  const transcript = new Transcript("conversation", [], stored);
  await say("", { model: "google/gemini-3.5-flash", transcript });
  expect(JSON.stringify(hosted.bodies[0].contents.at(-1))).toContain("Carry on");
  expect(transcript.texts().at(-1)).toBe("Done.");
});

test("thinking whose signature is no longer accepted is left out, and the words stay", async (context) => {
  const { say, hosted } = await converse(context, { model: "anthropic/claude-haiku-5-5" });
  hosted.script = () => ({ thought: "STALE", text: "At six." });
  await say("When?");
  const invalid = failing(400, "messages.1.content.0: Invalid `signature` in `thinking` block.");
  hosted.script = (body) => (shown(body).includes("STALE") ? invalid : { text: "Done." });
  expect(await say("And then?")).toMatchObject({ said: "Done." });
  await say("And after that?");
  expect(hosted.bodies).toHaveLength(4);
  expect(shown(hosted.bodies[3])).toContain("At six.");
});

test("an outage that ends while repairs are being tried removes nothing", async (context) => {
  for (const failures of [3, 4, 5, 6]) {
    const chat = await converse(context);
    await chat.say("First", { images: [photo(chat, "a.png")] });
    chat.replies(...Array(failures).fill(failing(500, "Internal error")));
    await chat.say("Second", { images: [photo(chat, "b.png")] });
    expect(await chat.say("Third")).toMatchObject({ said: "Done.", repairs: [] });
    expect(chat.last()).toMatch(/First.*Second.*Third/);
    expect(imagesIn(chat.requests.at(-1))).toHaveLength(2);
  }
});

test("a message to which the model only ever says nothing does not silence the next", async (context) => {
  const { say, play } = await converse(context);
  play((request) => (shown(request).includes("POISON") ? "" : "Done."));
  expect(await say("POISON")).toMatchObject({ cause: "empty" });
  expect(await say("Hello")).toMatchObject({ said: "Done." });
});

test("a request with too many bytes loses its image, and none of the words before it", async (context) => {
  const chat = await converse(context);
  await chat.say(`Petrel ${"sand ".repeat(2000)}`);
  chat.play((request) => (imagesIn(request).length > 0 ? failing(413, "Request Entity Too Large") : "Done."));
  expect(await chat.say("Look", { images: [photo(chat, "a.png")] })).toMatchObject({ repairs: ["images"] });
  expect(chat.last()).toContain("Petrel");
});

test("a conversation that has outgrown an account's tokens per minute is compacted to fit", async (context) => {
  const { say, play } = await converse(context);
  for (let page = 0; page < 10; page++) await say("sand ".repeat(2500));
  play((request) => {
    const tokens = Math.ceil(shown(request).length / 4);
    return tokens > 30_000 ? failing(429, `Request too large (TPM): Limit 30000, Requested ${tokens}.`) : "Done.";
  });
  expect(await say("Hello")).toMatchObject({ said: "Done." });
});

test("a model that cannot see is told the names of images, which take none of its window", async (context) => {
  const chat = await converse(context, { entry: { contextWindow: 8192, input: ["text"] } });
  const images = [1, 2, 3, 4, 5].map((n) => photo(chat, `${n}.png`));
  expect(await chat.say("sand ".repeat(300), { images })).toMatchObject({ repairs: [] });
  expect(chat.last()).toContain("5.png is not shown");
});

test("a call that Gemini could not read is asked for again, and costs no image", async (context) => {
  const chat = await converse(context, { model: "google/gemini-flash-latest" });
  const malformed = { text: "", stop: "MALFORMED_FUNCTION_CALL" };
  chat.hosted.script = () => (chat.hosted.bodies.length === 2 ? { text: "Done." } : malformed);
  expect(await chat.say("Look", { images: [photo(chat, "a.png")] })).toMatchObject({ said: "Done.", repairs: [] });
  expect(await chat.say("Again")).toMatchObject({ cause: "malformed call", repairs: [] });
  expect(chat.hosted.bodies.map((body) => JSON.stringify(body).includes("inlineData"))).toEqual(Array(4).fill(true));
});

test("with little credit a shorter answer is asked for, and with next to none the account is empty", async (context) => {
  const { say, play, requests } = await converse(context, { entry: { maxTokens: 128_000 } });
  const withCredit = (tokens: number) =>
    play(({ body }) =>
      body.max_completion_tokens <= tokens ? "Done." : failing(402, `You can only afford ${tokens}.`),
    );
  withCredit(10_000);
  expect(await say("Hello")).toMatchObject({ said: "Done." });
  withCredit(300);
  expect(await say("Hello")).toMatchObject({ cause: "quota" });
  expect(requests.map(({ body }) => body.max_completion_tokens)).toEqual([128_000, 9000, 128_000]);
});
