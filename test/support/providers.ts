// Pi's built-in providers, all pointed at one loopback server that speaks each one's wire format.
import { readFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import type { TestContext } from "vitest";
import { listenOnLoopback } from "../../src/testing/common/loopback.ts";
import type { Stage } from "./stage.ts";
import { anthropicEvents, googleEvents, responsesEvents, type WireReply } from "./wire-formats.ts";

const BUILT_IN = ["anthropic", "openai", "azure", "google", "google-vertex"];
const FORMATS = [
  { path: /\/messages/, events: anthropicEvents },
  { path: /\/responses/, events: responsesEvents },
  { path: /:streamGenerateContent/, events: googleEvents },
];

export type WireBody = ReturnType<typeof JSON.parse>;

export interface Providers {
  bodies: WireBody[];
  /** May be replaced at any time. */
  script(body: WireBody): WireReply;
}

/** Call it before the bot starts. `extra` is laid over a provider's entry in models.json. */
export async function addProviders(
  context: TestContext,
  stage: Pick<Stage, "project">,
  extra: Record<string, object> = {},
) {
  const providers: Providers = { bodies: [], script: () => ({ text: "Done." }) };
  const { server, origin, close } = await listenOnLoopback();
  context.onTestFinished(close);
  server.on("request", async (request, response) => {
    const format = FORMATS.find(({ path }) => path.test(request.url ?? ""));
    if (!format) return response.writeHead(404).end();
    const body: WireBody = await json(request);
    providers.bodies.push(body);
    const reply = providers.script(body);
    if (reply.error) {
      const { status, message } = reply.error;
      return response
        .writeHead(status, { "content-type": "application/json" })
        .end(JSON.stringify({ error: { message } }));
    }
    const events = format.events(reply, body.model);
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of reply.hang ? events.slice(0, -1) : events) {
      response.write(`${"type" in event ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
    }
    return reply.hang || response.end();
  });

  const endpoint = { baseUrl: `${origin}/v1`, apiKey: "loopback-provider-key" };
  const names = [...BUILT_IN, ...Object.keys(extra)];
  addToModelsJson(stage, Object.fromEntries(names.map((name) => [name, { ...endpoint, ...extra[name] }])));
  return providers;
}

export function addToModelsJson({ project }: Pick<Stage, "project">, entries: object): void {
  const { providers } = JSON.parse(readFileSync(project.path("data/pi/models.json"), "utf8"));
  project.write("data/pi/models.json", JSON.stringify({ providers: { ...providers, ...entries } }));
}
