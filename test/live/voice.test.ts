import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { startStage } from "../support/stage.ts";
import { startWhisper } from "./whisper.ts";

test("whisper.cpp hears a voice message in Ogg Opus", async (context) => {
  await using whisper = await startWhisper();
  const stage = await startStage(context, { child: true, config: { transcription: { baseUrl: whisper.baseUrl } } });
  const data = readFileSync(new URL("../fixtures/office/voice-message.ogg", import.meta.url));
  stage.discord.owner.say(stage.entry, "", { files: [{ name: "voice-message.ogg", contentType: "audio/ogg", data }] });
  const request = await stage.until("the agent's request", () => stage.requests("agent")[0], 300_000);
  const words = /add up the \w+ and send me a report/i;
  expect(request.text).toMatch(words);
  expect((await stage.waitForPost(words)).content).toMatch(/^-# /);
});
