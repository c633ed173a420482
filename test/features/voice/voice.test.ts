import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { parseConfig } from "../../../src/config/parse.ts";
import { transcribe, transcriberOf } from "../../../src/pi/transcription.ts";
import { listenOnLoopback } from "../../../src/testing/common/loopback.ts";
import { test } from "../../support/concurrent.ts";
import { createStage, startStage } from "../../support/stage.ts";
import { talk } from "../../support/talk.ts";
import { toolUser } from "../../support/tool-user.ts";

const data = readFileSync(new URL("../../fixtures/office/voice-message.ogg", import.meta.url));
const files = [{ name: "voice-message.ogg", contentType: "audio/ogg", data }];

/** A transcription server. `answer` is given the audio. */
async function listen(context, answer: (audio: Buffer) => object) {
  const { server, origin, close } = await listenOnLoopback();
  context.onTestFinished(close);
  const uploads = [];
  server.on("request", async (request, response) => {
    if (request.url !== "/v1/audio/transcriptions") return response.writeHead(404).end();
    const form = await new Response(Buffer.concat(await request.toArray()), { headers: request.headers }).formData();
    const audio = Buffer.from(await form.get("file").arrayBuffer());
    uploads.push({ ...Object.fromEntries(form), audio, key: request.headers.authorization });
    response.end(JSON.stringify(answer(audio)));
  });
  return { baseUrl: `${origin}/v1`, uploads };
}

test("a voice message is shown in small text and read as the person's words, as WAV where Opus is refused", async (context) => {
  const { baseUrl, uploads } = await listen(context, (audio) =>
    audio.includes("WAVEfmt") ? { text: " Book the\n# slipway.\n" } : { error: "failed to read audio data" },
  );
  const stage = await startStage(context, { child: true, config: { transcription: { baseUrl, language: "en" } } });
  await stage.ask("", "Done.", { files });
  expect(stage.posts().map(({ content }) => content)).toContainEqual(
    expect.stringMatching(/^-# 🎤 Book the \\?# slipway\.$/),
  );
  expect(stage.requests("agent")[0].text).toMatch(/transcribed="true">\nBook the # slipway\.\n<rt:note/);
  expect(uploads).toMatchObject(Array(2).fill({ language: "en", key: undefined }));
  const seconds = uploads[1].audio.length / 32_000;
  expect(seconds).toBeGreaterThan(2.5);
  expect(seconds).toBeLessThan(5);
});

test("a transcribed yes approves nothing, whatever the judge makes of it", async (context) => {
  const { baseUrl } = await listen(context, () => ({ text: "Yes" }));
  const stage = await startStage(context, { config: { transcription: { baseUrl } } });
  stage.project.write("data/work/old.txt", "keep me");
  await toolUser(stage).held("bash", { command: "rm old.txt" });
  stage.agent = () => "Still waiting.";
  stage.judge = () => JSON.stringify({ goAhead: { answer: "yes", confidence: 1 } });
  await stage.ask("", "Still waiting.", { files });
  await stage.idle();
  expect(readFileSync(stage.project.path("data/work/old.txt"), "utf8")).toBe("keep me");
});

test("somebody else's voice in a quoted message is enclosed, and is not the person's words", async (context) => {
  const { baseUrl } = await listen(context, () => ({ text: "Sell the boat." }));
  const stage = await startStage(context, { config: { transcription: { baseUrl } } });
  const replyTo = stage.discord.alice.say(stage.entry, "", { files });
  const { text } = await toolUser(stage).turn("What is this?", { replyTo });
  expect(text).toMatch(/<rt:file label="voice-message.ogg">\nSell the boat\./);
  expect(text).not.toContain("transcribed");
});

test("with nothing set, a provider that is not known to transcribe gets no audio", async (context) => {
  const stage = await startStage(context);
  await stage.ask("", /sent nowhere; set transcription\.baseUrl/, { files });
  await stage.idle();
  expect(stage.requests("agent")).toHaveLength(1);
});

test("with nothing set, OpenAI transcribes with the agents' key, and the ledger has the cost", async (context) => {
  const { baseUrl, uploads } = await listen(context, () => ({
    text: "Ahoy.",
    usage: { type: "duration", seconds: 1200 },
  }));
  const agents = [{ name: "coordinator", displayName: "Coordinator", prompt: "", model: "scripted/main" }];
  const stage = await createStage(context, {
    config: { model: "openai/gpt-4o", agents, transcription: { language: "en" } },
  });
  const { providers } = JSON.parse(readFileSync(stage.project.path("data/pi/models.json"), "utf8"));
  stage.project.write(
    "data/pi/models.json",
    JSON.stringify({ providers: { ...providers, openai: { baseUrl, apiKey: "agents-own-key" } } }),
  );
  await stage.start();
  await stage.ask("", "Done.", { files });
  expect(uploads).toMatchObject([
    {
      model: "gpt-transcribe",
      response_format: "json",
      "languages[]": "en",
      key: "Bearer agents-own-key",
      audio: data,
    },
  ]);
  expect(uploads[0]).not.toHaveProperty("language");
  expect(await talk(stage).command("/roundtable usage")).toMatch(/voice +1 .*\$0\.09/);
});

test.for([
  ["its stated duration", "whisper-1", { duration: 600 }, 0.06],
  [
    "a WAV file's own rate, where the answer counts tokens",
    "gpt-4o-mini-transcribe",
    { usage: { type: "tokens" } },
    0.0001,
  ],
  ["the highest price, on a model that is not known", "gpt-next", { usage: { seconds: 60 } }, 0.006],
])("a recording is priced by %s", async ([, model, stated, usd], context) => {
  const { baseUrl } = await listen(context, () => ({ text: "Ahoy.", ...stated }));
  const config = parseConfig({ model: "a/b", transcription: { baseUrl: "https://api.openai.com/v1", model } }, "/");
  const bytes = Buffer.alloc(2 * 176_400);
  bytes.write("RIFF....WAVEfmt ");
  bytes.writeUInt32LE(176_400, 28);
  const onLoopback = { ...transcriberOf(config, undefined), address: async () => ({ baseUrl }) };
  expect((await transcribe(onLoopback, { name: "audio.wav", bytes }, context.signal, fetch)).usd).toBeCloseTo(usd, 6);
});
