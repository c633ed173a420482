import { readFile } from "node:fs/promises";
import type { Config } from "../../config/schema.ts";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { billingOf } from "../../core/turn/billing.ts";
import { type Check, check } from "../../lib/check.ts";
import { MINUTE } from "../../lib/time.ts";
import { Models } from "../../pi/models.ts";
import { AudioRefused, type Recording, transcriberOf } from "../../pi/transcription.ts";

const SET_UP = "set transcription.baseUrl to an OpenAI-compatible server, such as whisper.cpp";

/** How Whisper writes what is not speech: [BLANK_AUDIO], (wind blowing), *coughs* and ♪. */
const MARK = /\[[^[\]]*\]|\([^()]*\)|（[^（）]*）|【[^【】]*】|\*+[^*]*\*+/g;
/** Among words, round brackets may be the speaker's own, and [inaudible] shows that some words are missing. */
const MARK_AMONG_WORDS = /(?<!\S)\[(?! ?inaudible)[\p{L}_ -]{3,}\]/giu;

export async function* checks(config: Config): AsyncGenerator<Check> {
  yield await check("voice", async () => {
    const transcriber = transcriberOf(config, await Models.open(config.agentDir, { readOnly: true, config }));
    if (!transcriber) return `Audio goes nowhere. To have it transcribed, ${SET_UP}.`;
    return `Audio goes to ${transcriber.where} (${transcriber.model}).`;
  });
}

/** Turns voice messages and audio files into words. */
export default function voice({ config, models, calls }: Core<"models">): Feature<"plan"> {
  return {
    name: "voice",
    forGuests: ["hear"],
    async hear(turn, { path, format }) {
      const transcriber = transcriberOf(config, models);
      if (!transcriber) throw new Error(`transcription is not set up, and the audio was sent nowhere; ${SET_UP}`);
      const { signal, conversation } = turn;
      const billing = billingOf(turn, "voice", conversation.host ?? "");
      const send = (recording: Recording): Promise<string> =>
        calls.transcribe({ billing, timeoutMs: 10 * MINUTE, signal }, transcriber, recording).then(speechIn);
      const bytes = await readFile(path);
      return send({ name: `audio.${format}`, bytes }).catch(async (error: unknown) => {
        // Servers without ffmpeg take no Opus.
        if (!(error instanceof AudioRefused && bytes.subarray(0, 100).includes("OpusHead"))) throw error;
        const { make } = await import("../../lib/contents/contents.ts");
        const wav = await make("wav", bytes, { signal, scope: conversation.id });
        return send({ name: "audio.wav", bytes: wav.bytes });
      });
    },
  };
}

/** A transcript without its marks for silence and noise. Each of its lines is a stretch of the recording. */
export function speechIn(transcript: string): string {
  const spoken = transcript.split("\n").filter((line) => /[\p{L}\p{N}]/u.test(line.replace(MARK, "")));
  return spoken.join("\n").replace(MARK_AMONG_WORDS, "").trim();
}
