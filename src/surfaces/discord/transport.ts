import {
  type APIMessage,
  type Client,
  makeURLSearchParams,
  RateLimitError,
  REST,
  RESTJSONErrorCodes,
  type RouteLike,
  Routes,
} from "discord.js";
import type { Core } from "../../core/core.ts";
import { keepChatFile } from "../../core/inbox/chat-files.ts";
import type { FileToSend, Page } from "../../core/outbox/outbox.ts";
import { type Address, Refused, type Transport } from "../../core/outbox/transport.ts";
import { SECOND } from "../../lib/time.ts";
import { evenIfArchived } from "./channels.ts";
import { restOptions } from "./client.ts";
import type { Destination, Destinations } from "./destinations.ts";
import { absent, hasCode, isRefusal } from "./errors.ts";
import { CLOCK_SLACK, idAt, messagesAfter } from "./history.ts";
import { bare, bodyOf, contentOf, labelled, signed } from "./payload.ts";
import { logLongWaits } from "./rate-limits.ts";
import { holdsPostTooLong, WebhookTraffic } from "./webhook-traffic.ts";
import { allowedName, Webhooks } from "./webhooks.ts";

const { UnknownMessage, UnknownWebhook, InvalidWebhookToken } = RESTJSONErrorCodes;

/** How to reach a speaker's messages in one channel: through its webhook, or as the bot. */
interface Sender {
  rest: REST;
  route(message?: string): RouteLike;
  options: { auth: boolean; query?: URLSearchParams };
  webhook: boolean;
}

type Request<T> = (sender: Sender, destination: Destination) => Promise<T>;

/**
 * Agents speak through webhooks. Where one cannot be had, keeps failing or has spent its limit, the bot speaks under
 * the agent's name. The bot also speaks for itself, and for the coordinator in direct messages.
 */
export class DiscordTransport implements Transport {
  readonly editGapMs = SECOND;
  readonly #core: Core;
  readonly #client: Client<true>;
  readonly #destinations: Destinations;
  readonly #webhooks: Webhooks;
  readonly #traffic: WebhookTraffic;
  /** Discord counts webhook requests apart from the bot's, so they need not queue behind them. */
  readonly #webhookRest: REST;
  /** discord.js makes a route's requests one at a time, and no text is to queue behind a file. */
  readonly #uploadRest: REST;

  constructor(core: Core, client: Client<true>, destinations: Destinations) {
    const { config, secrets, log } = core;
    this.#core = core;
    this.#client = client;
    this.#destinations = destinations;
    this.#webhooks = new Webhooks(client.rest, client.application.id, secrets);
    this.#traffic = new WebhookTraffic(core.clock);
    const options = { ...restOptions(config.discord), rejectOnRateLimit: holdsPostTooLong };
    this.#webhookRest = new REST(options);
    this.#uploadRest = new REST(options).setToken(client.token);
    for (const rest of [this.#webhookRest, this.#uploadRest]) logLongWaits(rest, log);
  }

  async send(to: Address, page: Page, file: FileToSend | undefined, nonce: string): Promise<string> {
    const username = to.speaker && allowedName((await this.#core.team.agent(to.speaker)).displayName);
    const files = file && [{ name: file.name, data: Buffer.from(file.bytes) }];
    const post = async ({ rest, route, options, webhook }: Sender, { task }: Destination): Promise<string> => {
      const shown = labelled(page, task);
      const body = webhook
        ? { ...bodyOf(shown, true), username }
        : { ...bodyOf(await this.#asBotSays(to, shown), true), nonce, enforce_nonce: true };
      const { id } = (await (files ? this.#uploadRest : rest).post(route(), { ...options, body, files })) as APIMessage;
      if (to.speaker && !webhook) this.#traffic.noteSentAsBot(id);
      return id;
    };
    const starter = async () => ({ page: await this.#asBotSays(to, page), files });
    const id =
      (await this.#destinations.begin(to.conversation, starter)) ??
      (await this.#through(to, post, (channel, speaker) => !this.#traffic.isSpent(channel, speaker)));
    if (file) {
      const { config, log } = this.#core;
      await keepChatFile(config.dataDir, to.conversation.id, `${id}-0`, file).catch((error: unknown) =>
        log.warn({ err: error }, "no copy of a posted file was kept for the console"),
      );
    }
    return id;
  }

  edit(to: Address, message: string, page: Page): Promise<boolean> {
    return this.#change(to, message, async ({ rest, route, options, webhook }, { task }) => {
      const shown = labelled(page, task);
      return rest.patch(route(message), {
        ...options,
        body: bodyOf(webhook ? shown : await this.#asBotSays(to, shown)),
      });
    });
  }

  async remove(to: Address, message: string): Promise<void> {
    await this.#change(to, message, ({ rest, route, options }) => rest.delete(route(message), options));
  }

  differs(to: Address, message: string, page: Page): Promise<boolean> {
    return this.#refusing(to, async () => {
      const { channel, task } = await this.#destinations.of(to.conversation);
      const found = await this.#client.rest.get(Routes.channelMessage(channel, message)).catch(absent);
      return found !== undefined && !(await this.#matcher(to, labelled(page, task)))(found as APIMessage);
    });
  }

  search(to: Address, page: Page, since: number): Promise<string[]> {
    const { rest, application, user } = this.#client;
    return this.#refusing(to, async () => {
      const { channel, task } = await this.#destinations.of(to.conversation);
      const saysPage = await this.#matcher(to, labelled(page, task));
      const history = messagesAfter(idAt(since - CLOCK_SLACK), async (query) => {
        return (await rest.get(Routes.channelMessages(channel), { query: makeURLSearchParams(query) })) as APIMessage[];
      });
      const found: string[] = [];
      for await (const message of history) {
        // The application's id also finds a message from a webhook that has been deleted since.
        const ours = message.author.id === user.id || message.application_id === application.id;
        if (ours && !message.interaction_metadata && saysPage(message)) found.unshift(message.id);
      }
      return found;
    });
  }

  async #matcher(to: Address, page: Page): Promise<(message: APIMessage) => boolean> {
    const [asAgent, asBot] = [page, await this.#asBotSays(to, page)].map((each) => bare(contentOf(each)));
    return ({ content, webhook_id }) => bare(content) === (webhook_id ? asAgent : asBot);
  }

  async #asBotSays({ conversation, speaker }: Address, page: Page): Promise<Page> {
    if (!speaker || (conversation.kind === "direct" && speaker === conversation.host)) return page;
    return signed(page, (await this.#core.team.agent(speaker)).displayName);
  }

  /** Resolves to false when the message is gone. */
  #change(to: Address, message: string, request: Request<unknown>): Promise<boolean> {
    const { rest } = this.#client;
    const isBots = this.#traffic.wasSentAsBot(message);
    const change = async (sender: Sender, destination: Destination): Promise<boolean> => {
      const { channel } = destination;
      const isMade = async (by: Sender): Promise<boolean> => {
        try {
          await evenIfArchived(rest, channel, () => request(by, destination));
          return true;
        } catch (error) {
          if (!hasCode(error, UnknownMessage)) throw error;
          return false;
        }
      };
      if (isBots || !to.speaker || to.conversation.kind === "direct") return isMade(sender);
      if (sender.webhook && (await isMade(sender))) return true;
      // Only its author can change a message, and the agent may have spoken as the bot.
      if (await this.#isBotsOwn(channel, message)) return isMade(this.#asBot(channel));
      // It may still stand, from a webhook that is out of reach. It must not stay beside its successor.
      await rest.delete(Routes.channelMessage(channel, message)).catch(absent);
      return false;
    };
    return this.#through(to, change, () => !isBots);
  }

  async #isBotsOwn(channel: string, message: string): Promise<boolean> {
    const { rest, user } = this.#client;
    const found = (await rest.get(Routes.channelMessage(channel, message)).catch(absent)) as APIMessage | undefined;
    return found?.author.id === user.id;
  }

  #through<T>(
    to: Address,
    request: Request<T>,
    wantsWebhook: (channel: string, speaker: string) => boolean,
  ): Promise<T> {
    const attempt = async (): Promise<T> => {
      const destination = await this.#destinations.of(to.conversation);
      const { channel, webhookChannel } = destination;
      const { speaker } = to;
      const hasWebhook = speaker && webhookChannel && !this.#traffic.isSuspended(webhookChannel, speaker);
      return hasWebhook && wantsWebhook(webhookChannel, speaker)
        ? this.#throughWebhook(speaker, channel, webhookChannel, (sender) => request(sender, destination))
        : request(this.#asBot(channel), destination);
    };
    return this.#refusing(to, attempt);
  }

  /** Falls back to the bot at once where Discord has surely not taken the request. */
  async #throughWebhook<T>(
    agent: string,
    channel: string,
    webhookChannel: string,
    request: (sender: Sender) => Promise<T>,
  ): Promise<T> {
    const asAgent = (): Promise<T> =>
      this.#traffic.count(webhookChannel, agent, () => this.#asAgent(agent, channel, webhookChannel).then(request));
    const isLost = (error: unknown): boolean => hasCode(error, UnknownWebhook, InvalidWebhookToken);
    const suspend = (error: unknown): void => {
      this.#traffic.suspend(webhookChannel, agent);
      this.#core.log.warn({ err: error, channel, agent }, "no webhook can be used, so the agent speaks as the bot");
    };
    try {
      return await asAgent().catch((error: unknown) => {
        if (!isLost(error)) throw error;
        this.#webhooks.forget(webhookChannel, agent);
        return asAgent();
      });
    } catch (error) {
      if (error instanceof RateLimitError) {
        this.#traffic.pause(webhookChannel, error.retryAfter);
        return request(this.#asBot(channel));
      }
      if (isLost(error)) this.#webhooks.forget(webhookChannel, agent);
      else if (!isRefusal(error)) {
        // It may have taken effect, so only the courier may repeat it, after a look in the channel.
        if (this.#traffic.keepsFailing(webhookChannel, agent) && (await this.#isDiscordUp(channel))) suspend(error);
        throw error;
      }
      const result = await request(this.#asBot(channel));
      // Only now is it known that the webhook was at fault, and not the message.
      suspend(error);
      return result;
    }
  }

  #isDiscordUp(channel: string): Promise<boolean> {
    return this.#client.rest.get(Routes.channel(channel)).then(Boolean, () => false);
  }

  #asBot(channel: string): Sender {
    const route = (message?: string): RouteLike =>
      message ? Routes.channelMessage(channel, message) : Routes.channelMessages(channel);
    return { rest: this.#client.rest, route, options: { auth: true }, webhook: false };
  }

  async #asAgent(agent: string, channel: string, webhookChannel: string): Promise<Sender> {
    const { id, token } = await this.#webhooks.get(webhookChannel, agent);
    const route = (message?: string): RouteLike =>
      message ? Routes.webhookMessage(id, token, message) : Routes.webhook(id, token);
    const query = makeURLSearchParams({ wait: true, thread_id: channel === webhookChannel ? undefined : channel });
    return { rest: this.#webhookRest, route, options: { auth: false, query }, webhook: true };
  }

  async #refusing<T>({ conversation }: Address, work: () => Promise<T>): Promise<T> {
    try {
      return await work().catch(async (error: unknown) => {
        if (!isRefusal(error) || !(await this.#destinations.hasMoved(conversation))) throw error;
        return work();
      });
    } catch (cause) {
      if (!isRefusal(cause)) throw cause;
      const { person, channel, title, host } = conversation;
      // After a kick, the refusal can come before the event.
      if (!person && hasCode(cause, RESTJSONErrorCodes.MissingAccess)) await this.#destinations.ensureMember();
      const where = channel ? `<#${channel}>` : (title ?? `the channel of ${host}`);
      const what = person ? `a direct message to <@${person}>` : `a message in ${where}`;
      const fix = person
        ? "They must allow direct messages from this server, and not block the bot."
        : "Check that the channel exists and that the bot has its permissions there; `roundtable doctor` lists them.";
      throw new Refused(`Discord refused ${what}, so it was not delivered there: ${cause.message}.`, fix, { cause });
    }
  }
}
