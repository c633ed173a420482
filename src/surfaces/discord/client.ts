import {
  Client,
  ClientApplication,
  ClientUser,
  DefaultRestOptions,
  GatewayIntentBits,
  Options,
  Partials,
  type RESTOptions,
} from "discord.js";
import type { Config } from "../../config/schema.ts";
import { Problem } from "../../lib/problem.ts";
import { SECOND } from "../../lib/time.ts";
import { PORTAL, tokenRefused } from "./errors.ts";
import type { ServerInfo } from "./server-info.ts";

/** In bytes a second. */
const SLOWEST_UPLOAD = 5000;

type Connection = Pick<Config["discord"], "token" | "apiUrl">;

export function requireToken({ token }: Connection): string {
  if (token) return token;
  throw new Problem(
    "config discord.token: no bot token is set.",
    `Copy it from the Bot page at ${PORTAL} into .env as DISCORD_TOKEN, which the config reads with discord: { token: env("DISCORD_TOKEN") }.`,
  );
}

/** Pi brings a newer undici, which takes over every request and refuses discord.js's forms. Node's fetch encodes them. */
const send: RESTOptions["makeRequest"] = (url, init) =>
  init.body instanceof FormData
    ? (fetch as RESTOptions["makeRequest"])(url, { ...init, signal: AbortSignal.timeout(timeToUpload(init.body)) })
    : DefaultRestOptions.makeRequest(url, init);

/** A proxy's page or a garbled answer is an outage. Left to discord.js, it would throw as a programming error does. */
const makeRequest: RESTOptions["makeRequest"] = async (url, init) => {
  const response = await send(url, init);
  const garbled = (cause?: unknown): never => {
    throw new Error("What came from Discord is not an answer of its API.", { cause });
  };
  if (response.ok && response.status !== 204 && response.headers.get("content-type")?.startsWith("text/html")) {
    await response.text().then(() => garbled());
  }
  const json = response.json.bind(response);
  return Object.assign(response, { json: () => json().catch(garbled) });
};

/** In the time that discord.js gives any request, a large file on a slow line would be cut off at every try. */
function timeToUpload(form: FormData): number {
  const bytes = [...form.values()].reduce((sum, part) => sum + (typeof part === "string" ? 0 : part.size), 0);
  return DefaultRestOptions.timeout + Math.ceil(bytes / SLOWEST_UPLOAD) * SECOND;
}

/** discord.js would repeat a POST whose answer was lost, and so post twice. Whoever can tell does the retrying. */
export function restOptions({ apiUrl }: Connection): Partial<RESTOptions> {
  return { retries: 0, makeRequest, ...(apiUrl && { api: apiUrl.replace(/(\/v\d+)?\/*$/, "") }) };
}

/** A client that can make requests at once. Only `roundtable start` also logs it in to the gateway. */
export function createClient(connection: Connection, rest: Partial<RESTOptions> = {}): Client {
  const { Guilds, GuildMessages, DirectMessages, MessageContent } = GatewayIntentBits;
  const client = new Client({
    intents: [Guilds, GuildMessages, DirectMessages, MessageContent],
    partials: [Partials.Channel, Partials.Message],
    makeCache: Options.cacheWithLimits({ ...Options.DefaultMakeCacheSettings, MessageManager: 0 }),
    allowedMentions: { parse: [] },
    rest: { ...restOptions(connection), ...rest },
  });
  client.rest.setToken(requireToken(connection));
  return client;
}

/** For a client that never logs in. discord.js learns who it is only at a login, and relies on that everywhere. */
export function identify(client: Client, { application, bot = application }: ServerInfo): void {
  client.user = Reflect.construct(ClientUser, [client, { id: bot, bot: true }]);
  client.application = Reflect.construct(ClientApplication, [client, { id: application }]);
}

/** Rejects at a 401, which makes discord.js forget the token, so that no later request can succeed. */
export function tokenRevoked(client: Client): Promise<never> {
  return new Promise((_, reject) => {
    client.rest.on("response", ({ data }, { status }) => {
      if (status === 401 && data.auth !== false) reject(tokenRefused());
    });
  });
}
