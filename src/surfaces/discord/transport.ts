import {
  type APIMessage,
  type Client,
  makeURLSearchParams,
  REST,
  RESTJSONErrorCodes,
  type RouteLike,
  Routes,
} from "discord.js";
import type { Core } from "../../core/core.ts";
import type { FileToSend, Page } from "../../core/outbox/outbox.ts";
import { type Address, Refused, type Transport } from "../../core/outbox/transport.ts";
import type { Team } from "../../core/team/team.ts";
import { MINUTE, SECOND } from "../../lib/time.ts";
import { absent, hasCode, isRefusal, restOptions } from "./client.ts";
import type { Destinations } from "./destinations.ts";
import { idAt, messagesAfter } from "./history.ts";
import { bodyOf, contentOf } from "./payload.ts";
import { allowedName, Webhooks } from "./webhooks.ts";

const { UnknownMessage, UnknownWebhook, InvalidWebhookToken, InvalidActionOnArchivedThread } = RESTJSONErrorCodes;
/** How far this machine's clock may run ahead of Discord's. */
const CLOCK_SLACK = 10 * MINUTE;

/** How to reach a speaker's messages in one channel: through its webhook, or as the bot. */
interface Way {
  rest: REST;
  route(message?: string): RouteLike;
  options: { auth: boolean; query?: URLSearchParams };
  /** The author of its messages: the webhook, or the bot. */
  author: string;
  webhook: boolean;
}

/** Agents speak through webhooks. The bot speaks for itself, and for the coordinator in direct messages. */
export class DiscordTransport implements Transport {
  readonly editGapMs = SECOND;
  readonly #client: Client<true>;
  readonly #team: Team;
  readonly #destinations: Destinations;
  readonly #webhooks: Webhooks;
  /** Discord counts webhook requests apart from the bot's, so they need not queue behind them. */
  readonly #webhookRest: REST;

  constructor({ config, secrets }: Core, client: Client<true>, team: Team, destinations: Destinations) {
    this.#client = client;
    this.#team = team;
    this.#destinations = destinations;
    this.#webhooks = new Webhooks(client.rest, client.application.id, secrets);
    this.#webhookRest = new REST(restOptions(config.discord));
  }

  async send(to: Address, page: Page, file: FileToSend | undefined, nonce: string): Promise<string> {
    const username = to.speaker && allowedName((await this.#team.agent(to.speaker)).displayName);
    const files = file && [{ name: file.name, data: Buffer.from(file.bytes) }];
    const sent = await this.#through(to, ({ rest, route, options, webhook }) => {
      const body = { ...bodyOf(page), ...(webhook ? { username } : { nonce, enforce_nonce: true }) };
      return rest.post(route(), { ...options, body, files });
    });
    return (sent as APIMessage).id;
  }

  edit(to: Address, message: string, page: Page): Promise<boolean> {
    return this.#change(to, message, ({ rest, route, options }) =>
      rest.patch(route(message), { ...options, body: bodyOf(page) }),
    );
  }

  async remove(to: Address, message: string): Promise<void> {
    await this.#change(to, message, ({ rest, route, options }) => rest.delete(route(message), options));
  }

  search(to: Address, page: Page, since: number): Promise<string[]> {
    const { rest, application } = this.#client;
    // Discord trims and tidies white space.
    const bare = (text: string): string => text.replace(/[\s\p{C}]/gu, "");
    return this.#through(to, async ({ author }) => {
      const { channel } = await this.#destinations.of(to.conversation);
      const history = messagesAfter(idAt(since - CLOCK_SLACK), async (query) => {
        return (await rest.get(Routes.channelMessages(channel), { query: makeURLSearchParams(query) })) as APIMessage[];
      });
      const found: string[] = [];
      for await (const message of history) {
        // The application's id also finds a message from a webhook that has been deleted since.
        const ours = message.author.id === author || message.application_id === application.id;
        if (ours && !message.interaction_metadata && bare(message.content) === bare(contentOf(page))) {
          found.unshift(message.id);
        }
      }
      return found;
    });
  }

  /** Resolves to false when the message is gone. */
  #change(to: Address, message: string, request: (way: Way) => Promise<unknown>): Promise<boolean> {
    const { rest } = this.#client;
    return this.#through(to, async (way) => {
      const { channel } = await this.#destinations.of(to.conversation);
      try {
        await request(way).catch(async (error: unknown) => {
          if (!hasCode(error, InvalidActionOnArchivedThread)) throw error;
          await rest.patch(Routes.channel(channel), { body: { archived: false } });
          await request(way);
        });
        return true;
      } catch (error) {
        if (!hasCode(error, UnknownMessage)) throw error;
        // It may still stand, from a webhook that has since been deleted. It must not stay beside its successor.
        if (way.webhook) await rest.delete(Routes.channelMessage(channel, message)).catch(absent);
        return false;
      }
    });
  }

  #through<T>(to: Address, request: (way: Way) => Promise<T>): Promise<T> {
    return this.#refusing(to, async () => {
      const { channel, webhookChannel } = await this.#destinations.of(to.conversation);
      const { speaker } = to;
      if (!speaker || !webhookChannel) return request(this.#asBot(channel));
      try {
        return await request(await this.#asAgent(speaker, channel, webhookChannel));
      } catch (error) {
        if (!hasCode(error, UnknownWebhook, InvalidWebhookToken)) throw error;
        this.#webhooks.forget(webhookChannel, speaker);
        return request(await this.#asAgent(speaker, channel, webhookChannel));
      }
    });
  }

  #asBot(channel: string): Way {
    const route = (message?: string): RouteLike =>
      message ? Routes.channelMessage(channel, message) : Routes.channelMessages(channel);
    return { rest: this.#client.rest, route, options: { auth: true }, author: this.#client.user.id, webhook: false };
  }

  async #asAgent(agent: string, channel: string, webhookChannel: string): Promise<Way> {
    const { id, token } = await this.#webhooks.get(webhookChannel, agent);
    const route = (message?: string): RouteLike =>
      message ? Routes.webhookMessage(id, token, message) : Routes.webhook(id, token);
    const query = makeURLSearchParams({ wait: true, thread_id: channel === webhookChannel ? undefined : channel });
    return { rest: this.#webhookRest, route, options: { auth: false, query }, author: id, webhook: true };
  }

  async #refusing<T>({ conversation }: Address, work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (cause) {
      if (!isRefusal(cause)) throw cause;
      const { person, channel, title, host } = conversation;
      const where = channel ? `<#${channel}>` : (title ?? `the channel of ${host}`);
      const what = person ? `a direct message to <@${person}>` : `a message in ${where}`;
      const fix = person
        ? "They must allow direct messages from this server, and not block the bot."
        : "Check that the channel exists and that the bot has its permissions there; `roundtable doctor` lists them.";
      throw new Refused(`Discord refused ${what}, so it was not delivered: ${cause.message}.`, fix, { cause });
    }
  }
}
