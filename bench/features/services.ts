import { buffer } from "node:stream/consumers";
import { startWeb } from "../../test/support/web.ts";

export type Services = Awaited<ReturnType<typeof startServices>>;

/** Stand-ins on loopback, which answer at once: a search engine, pages, a transcriber and a model that paints. */
export async function startServices() {
  const web = await startWeb();
  const serve = (path: string, type: string, body: string | Buffer) =>
    web.route(path, (request, response) =>
      request.resume().on("end", () => response.setHeader("content-type", type).end(body)),
    );
  // As whisper.cpp does, it refuses Opus.
  web.route("/v1/audio/transcriptions", async (request, response) => {
    const isOpus = (await buffer(request)).includes("OpusHead");
    response.end(JSON.stringify(isOpus ? { error: "failed to read audio data" } : { text: "Book the slipway." }));
  });
  return {
    web,
    serve,
    paint(png: Buffer): void {
      const images = [{ image_url: `data:image/png;base64,${png.toString("base64")}` }];
      serve("/painter/chat/completions", "application/json", JSON.stringify({ choices: [{ message: { images } }] }));
    },
    config: {
      web: { searxngUrl: web.origin, allowRanges: web.allowRanges },
      transcription: { baseUrl: `${web.origin}/v1` },
      images: { model: "openrouter/google/gemini-2.5-flash-image" },
    },
    providers: { openrouter: { baseUrl: `${web.origin}/painter`, apiKey: "a-made-up-key" } },
    [Symbol.asyncDispose]: web.close,
  };
}
