import { type APIWebhook, type REST, Routes } from "discord.js";
import { avatarFor } from "../../lib/avatar.ts";
import type { Secrets } from "../../lib/secrets.ts";

export interface Webhook {
  id: string;
  token: string;
}

const WEBHOOKS_PER_CHANNEL = 15;
const HAIR_SPACE = "\u200a";

/** Discord refuses some words in a webhook's name. A hair space inside them keeps the name readable. */
export function allowedName(name: string): string {
  return name.replace(/clyde|discord|^everyone$|^here$|```/gi, (word) => word[0] + HAIR_SPACE + word.slice(1));
}

/**
 * A webhook has one picture, so each agent has its own in each channel where it speaks. Discord tells an application
 * the tokens of its own webhooks, so none is ever stored.
 */
export class Webhooks {
  readonly #rest: REST;
  readonly #application: string;
  readonly #secrets: Secrets;
  readonly #known = new Map<string, Promise<Webhook>>();

  constructor(rest: REST, application: string, secrets: Secrets) {
    this.#rest = rest;
    this.#application = application;
    this.#secrets = secrets;
  }

  get(channel: string, agent: string): Promise<Webhook> {
    const key = `${channel}/${agent}`;
    const webhook = this.#known.get(key) ?? this.#findOrMake(channel, agent);
    if (!this.#known.has(key)) webhook.catch(() => this.forget(channel, agent));
    this.#known.set(key, webhook);
    return webhook;
  }

  /** Discord punishes further use of a webhook that it has called unknown. */
  forget(channel: string, agent: string): void {
    this.#known.delete(`${channel}/${agent}`);
  }

  async #findOrMake(channel: string, agent: string): Promise<Webhook> {
    const name = allowedName(agent);
    const all = (await this.#rest.get(Routes.channelWebhooks(channel))) as APIWebhook[];
    const ours = all.filter((webhook) => webhook.application_id === this.#application && webhook.token);
    for (const { token } of ours) this.#secrets.add(token);
    let webhook = ours.find((each) => each.name === name);
    if (!webhook) {
      // The first is usually the channel's own agent's, and the last a guest's.
      const spare = ours.toSorted((a, b) => Number(BigInt(a.id) - BigInt(b.id))).at(-1);
      if (spare && all.length >= WEBHOOKS_PER_CHANNEL) await this.#remove(channel, spare);
      const body = { name, avatar: avatarFor(agent) };
      webhook = (await this.#rest.post(Routes.channelWebhooks(channel), { body })) as APIWebhook;
      this.#secrets.add(webhook.token);
    }
    return { id: webhook.id, token: webhook.token ?? "" };
  }

  async #remove(channel: string, webhook: APIWebhook): Promise<void> {
    this.forget(channel, webhook.name?.replaceAll(HAIR_SPACE, "") ?? "");
    await this.#rest.delete(Routes.webhook(webhook.id));
  }
}
