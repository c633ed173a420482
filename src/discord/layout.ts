import type { Guild, TextChannel } from "discord.js";
import { Loops } from "../runtime/loops.ts";
import { Setting } from "../store/settings.ts";
import type { Archive } from "../team/archive.ts";
import { COORDINATOR } from "../team/names.ts";
import { type Agent, type Group, isGroup, type Team } from "../team/team.ts";
import type { Conversation } from "../turns/conversations.ts";
import type { Core } from "../turns/core.ts";
import { findOrMakeChannel, moveChannel, textChannel } from "./channels.ts";
import { isRefusal } from "./client.ts";
import { ensureEntry } from "./entry.ts";
import { type Rule, rulesOf, sameRules, toOverwrites } from "./visibility.ts";

interface Parts {
  core: Core;
  team: Team;
  archive: Archive;
  guild: Guild;
  ownerId: string;
}

/** Makes the server's channels match the stored team. Tools change the team only, whichever process runs them. */
export class Layout {
  readonly #parts: Parts;
  readonly #loop: Loops;
  readonly #deleted = new Set<string>();
  #version: number | undefined;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#loop = new Loops(parts.core.log, () => this.#arrange());
  }

  /** Resolves once the entry channel is there. The other channels follow. */
  async start(): Promise<void> {
    const { core, guild, ownerId } = this.#parts;
    await ensureEntry(core, guild, ownerId);
    core.signals.on("team", () => this.wake());
    this.wake();
  }

  wake(): void {
    this.#loop.wake("layout");
  }

  /** Finds a change whose signal this process did not get. */
  async sweep(): Promise<void> {
    if ((await this.#parts.team.version()) !== this.#version) this.wake();
  }

  channelDeleted(id: string): void {
    this.#deleted.add(id);
    this.wake();
  }

  settled(): Promise<void> {
    return this.#loop.idle();
  }

  /** Resolves after a pass that began after this call. */
  arranged(): Promise<void> {
    this.wake();
    return this.settled();
  }

  close(): Promise<void> {
    return this.#loop.close();
  }

  async #arrange(): Promise<void> {
    const { core, team, guild, ownerId } = this.#parts;
    // During an outage at Discord the server looks empty.
    if (!guild.available) throw new Error("The server is unavailable.");
    for (const id of this.#deleted) await this.#forget(id);
    this.#version = await team.version();
    const rules = rulesOf(await ensureEntry(core, guild, ownerId));
    const dashboard = await core.conversations.board("dashboard");
    const conversations = await core.conversations.all();
    await this.#trying("keep its channels as private as the entry channel", () => this.#follow(rules, conversations));
    for (const member of await team.everyone()) {
      await this.#trying(`make or move the channel of ${member.name}`, () => this.#house(member, rules));
    }
    if (textChannel(guild, dashboard.channel)) return;
    await this.#trying("make #dashboard", async () => {
      const made = await findOrMakeChannel(guild, {
        name: "dashboard",
        topic: "What your Roundtable is doing.",
        rules,
      });
      await core.conversations.attach(dashboard.id, made.id);
    });
  }

  async #forget(channel: string): Promise<void> {
    const { core, archive } = this.#parts;
    await core.store.transaction(async () => {
      const conversation = await core.conversations.inChannel(channel);
      if (conversation?.kind !== "home" || !conversation.host || conversation.host === COORDINATOR) return;
      await archive.put(conversation.host, "the deletion of the channel");
    });
    this.#deleted.delete(channel);
  }

  /** A channel is moved when its wanted category changes, and otherwise stays where people put it. */
  async #house(member: Agent | Group, rules: Rule[]): Promise<void> {
    const { core, guild } = this.#parts;
    const { name, archived } = member;
    const home = await core.conversations.home(name);
    const usual = name === COORDINATOR ? undefined : isGroup(member) ? "Groups" : "Agents";
    const category = archived ? "Archive" : (member.category ?? usual);
    const placed = new Setting<string>(core.store, `discord.category/${name}`);
    const channel = textChannel(guild, home.channel);
    if (!category || (home.channel && this.#deleted.has(home.channel))) return;
    if (channel) {
      if ((await placed.get()) === category) return;
      await moveChannel(channel, category, rules);
    } else {
      if (archived) return;
      const topic = `Talk to ${name}, of your Roundtable, here.`;
      await core.conversations.attach(home.id, (await findOrMakeChannel(guild, { name, topic, rules, category })).id);
    }
    await placed.set(category);
  }

  /** When the entry channel's visibility changes, so does that of each channel that had the same. */
  async #follow(rules: Rule[], conversations: Conversation[]): Promise<void> {
    const copied = new Setting<Rule[]>(this.#parts.core.store, "discord.visibility");
    const before = await copied.get();
    if (before && sameRules(before, rules)) return;
    const channels = conversations.flatMap(
      ({ channel }): TextChannel | [] => textChannel(this.#parts.guild, channel) ?? [],
    );
    for (const channel of channels) {
      if (before && sameRules(rulesOf(channel), before)) await channel.permissionOverwrites.set(toOverwrites(rules));
    }
    await copied.set(rules);
  }

  async #trying(task: string, work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (!isRefusal(error)) throw error;
      const { log, alerts } = this.#parts.core;
      const text = `The bot could not ${task}: ${error.message}. Run \`roundtable doctor\` to check its permissions.`;
      log.warn(text);
      await alerts.daily(`layout/${error.code}`, text);
    }
  }
}
