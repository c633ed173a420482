import { hash } from "node:crypto";
import type { IncomingMessage } from "node:http";
import type { Core } from "../../core/core.ts";
import type { HttpReply } from "../../core/surface-hooks.ts";
import { type Header, isAuthentic } from "./credentials.ts";
import { takeEvent } from "./events.ts";

const LARGEST_BODY = 2 ** 20;
/** A signature covers the first, so it must outrank the others, or a replay could pass as new. */
const DELIVERY_IDS = ["webhook-id", "x-github-delivery", "idempotency-key"];

const NOT_A_POST: HttpReply = { status: 405, body: "Send a POST.\n", headers: { allow: "POST" } };
const TOO_LARGE: HttpReply = { status: 413, body: "The body is over 1 MB. Send less.\n" };
const UNAUTHORIZED: HttpReply = {
  status: 401,
  body: "The trigger's name or its secret is wrong.\n",
  headers: { "www-authenticate": "Bearer" },
};

/** Until the credential has passed, the reply and the work done are the same whether or not the trigger exists. */
export async function receiveWebhook(
  core: Core<"chat" | "team">,
  name: string,
  request: IncomingMessage,
): Promise<HttpReply> {
  if (request.method !== "POST") return NOT_A_POST;
  const header: Header = (field) => request.headersDistinct[field]?.[0];
  const body = Number(header("content-length")) > LARGEST_BODY ? undefined : await readBody(request);
  if (!body) return TOO_LARGE;
  const { triggers } = core.config;
  const trigger = Object.hasOwn(triggers, name) ? triggers[name] : undefined;
  if (!isAuthentic(trigger?.secret ?? crypto.randomUUID(), header, body, core.clock()) || !trigger) return UNAUTHORIZED;

  const delivery = DELIVERY_IDS.map(header).find(Boolean) ?? crypto.randomUUID();
  const key = `trigger/${name}/${hash("sha256", delivery, "base64url")}`;
  const refusal = await takeEvent(core, name, trigger, { key, text: textOf(header, body) });
  if (refusal?.cause === "flood") return { status: 429, body: `${refusal.reason}\n`, headers: { "retry-after": "60" } };
  if (refusal) return { status: 409, body: `${refusal.reason}\n` };
  await core.store.flush();
  return { status: 202, body: "Accepted.\n" };
}

/** Gives undefined as soon as it is too large. */
async function readBody(request: IncomingMessage): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    size += chunk.length;
    if (size > LARGEST_BODY) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** GitHub names the kind of event only in a header, and by default sends its JSON as a form's field. */
function textOf(header: Header, body: Buffer): string {
  const raw = body.toString();
  const kind = header("x-github-event");
  const text = (raw.startsWith("payload=") && new URLSearchParams(raw).get("payload")) || raw;
  return [kind && `GitHub event: ${kind}`, text.trim() || "(The request had no body.)"].filter(Boolean).join("\n");
}
