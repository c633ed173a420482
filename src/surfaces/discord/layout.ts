import { hash } from "node:crypto";
import type { ForumChannel, Guild, TextChannel } from "discord.js";
import { COORDINATOR, DASHBOARD } from "../../config/names.ts";
import type { Conversation } from "../../core/chat/conversations.ts";
import type { Core } from "../../core/core.ts";
import { type Agent, accessOf, type Group, isGroup } from "../../core/team/member.ts";
import { reaches, type Tier } from "../../lib/access.ts";
import { Loops } from "../../lib/loops.ts";
import { MINUTE } from "../../lib/time.ts";
import { Setting } from "../../store/settings.ts";
import { findOrMakeChannel, moveChannel, textChannel } from "./channels.ts";
import { ensureEntry, followAccess } from "./entry.ts";
import { isRefusal } from "./errors.ts";
import { followEntry } from "./followers.ts";
import { FORUM, findOrMakeForum, forumChannel, forumId, restoreTags } from "./forum.ts";
import type { Membership } from "./membership.ts";
import { fixFor } from "./permissions.ts";
import { restrict, rulesForTier } from "./restricted.ts";
import { applyRules, isHidden, type Rule } from "./visibility.ts";

interface Parts {
  core: Core;
  membership: Membership;
  ownerId: string;
}

/** How long a forum that was refused is not asked for again. Refusals count towards a ban by Discord. */
const FORUM_PAUSE = 10 * MINUTE;

/** Makes the server's channels match the stored team. Tools change the team only, whichever process runs them. */
export class Layout {
  readonly #parts: Parts;
  readonly #loop: Loops;
  readonly #deleted = new Set<string>();
  #version: number | undefined;
  #cutShort = false;
  #wantsForum = false;
  #forumRefusedAt = -Infinity;

  constructor(parts: Parts) {
    this.#parts = parts;
    // The bot's return to the server wakes it again.
    const work = async (): Promise<void> => parts.membership.guild && this.#attempt(() => this.#arrange());
    this.#loop = new Loops(parts.core.log, work, parts.core.timers);
  }

  /** Resolves once the entry channel is there. The other channels follow. */
  async start(): Promise<void> {
    const { core, ownerId } = this.#parts;
    await this.#attempt(() => ensureEntry(core, this.#guild, ownerId));
    core.signals.on("team", () => this.wake());
    this.wake();
  }

  wake(): void {
    this.#loop.wake("layout");
  }

  /** Finds a change whose signal this process did not get. */
  async sweep(): Promise<void> {
    if ((await this.#parts.core.team.version()) !== this.#version) this.wake();
  }

  channelDeleted(id: string): void {
    this.#deleted.add(id);
    this.wake();
  }

  get busy(): boolean {
    return this.#loop.busy;
  }

  settled(): Promise<void> {
    return this.#loop.idle();
  }

  /** Resolves after a pass that began after this call. */
  arranged(): Promise<void> {
    this.wake();
    return this.settled();
  }

  /** The task board's forum is made when a task needs it. Not every server may have one. */
  async makeForum(): Promise<ForumChannel | undefined> {
    const { conversations, clock } = this.#parts.core;
    const isRefused = (): boolean => clock() < this.#forumRefusedAt + FORUM_PAUSE;
    if (isRefused()) return undefined;
    this.#wantsForum = true;
    await this.arranged();
    const forum = forumChannel(this.#guild, await forumId(conversations));
    // As when the bot is stopping. The task must not settle for a plain thread.
    if (!forum && !isRefused()) throw new Error("The forum has not been made yet.");
    return forum;
  }

  close(): Promise<void> {
    return this.#loop.close();
  }

  get #guild(): Guild {
    return this.#parts.membership.require();
  }

  /** Refetches the channels after a failure: it may have made one, and the gateway's event may be lost too. */
  async #attempt(work: () => Promise<unknown>): Promise<void> {
    if (this.#cutShort) await this.#guild.channels.fetch();
    this.#cutShort = true;
    await work();
    this.#cutShort = false;
  }

  async #arrange(): Promise<void> {
    const { core, ownerId } = this.#parts;
    for (const id of this.#deleted) await this.#forget(id);
    this.#version = await core.team.version();
    const entry = await ensureEntry(core, this.#guild, ownerId);
    if (!isHidden(entry))
      await this.#trying(`change who sees #${entry.name}`, () => followAccess(core, entry, ownerId));
    const { agents, groups } = await core.team.roster({ tier: "owner" });
    const tiers = new Map([...agents, ...groups].map((member) => [member.name, accessOf(member, agents)]));
    const channels = (await this.#channels()).map(({ channel, host, title }) => {
      return { channel, tier: (host ? tiers.get(host) : title === DASHBOARD && "admin") || "member" } as const;
    });
    const rules = await followEntry(core, entry, ownerId, {
      channels: channels.flatMap(({ channel, tier }) => (reaches("member", tier) ? channel : [])),
      apply: (channel, wanted) =>
        this.#trying(`keep #${channel.name} as private as the entry channel`, () => applyRules(channel, wanted)),
    });
    await restrict(core, { ownerId, channels, entryRules: rules }, (channel, wanted) =>
      this.#trying(`change who sees #${channel.name}`, () => applyRules(channel, wanted)),
    );
    await this.#reportHidden();
    await this.#placeTeam(rules, tiers);
    await this.#trying(`make #${DASHBOARD}`, () => this.#placeDashboard(rules));
    await this.#placeForum(rules);
  }

  async #placeForum(rules: Rule[]): Promise<void> {
    const { conversations, clock, log } = this.#parts.core;
    const known = forumChannel(this.#guild, await forumId(conversations));
    if (known) await this.#trying(`restore the tags of #${known.name}`, () => restoreTags(known));
    if (!this.#wantsForum) return;
    try {
      const forum = known ?? (await findOrMakeForum(this.#guild, rules));
      await conversations.attach((await conversations.board(FORUM)).id, forum.id);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      this.#forumRefusedAt = clock();
      log.warn({ err: error }, "no forum could be made, so tasks get plain threads");
    }
    this.#wantsForum = false;
  }

  async #placeDashboard(rules: Rule[]): Promise<void> {
    const { core } = this.#parts;
    const board = await core.conversations.board(DASHBOARD);
    if (textChannel(this.#guild, board.channel)) return;
    const made = await findOrMakeChannel(this.#guild, {
      name: DASHBOARD,
      topic: "What your Roundtable is doing.",
      rules: this.#rulesFor("admin") ?? rules,
    });
    await core.conversations.attach(board.id, made.id);
    this.wake();
  }

  async #forget(channel: string): Promise<void> {
    const { core } = this.#parts;
    await core.store.transaction(async () => {
      const conversation = await core.conversations.inChannel(channel);
      if (conversation?.kind !== "home" || !conversation.host || conversation.host === COORDINATOR) return;
      await core.archive.put(conversation.host, "the deletion of the channel");
    });
    this.#deleted.delete(channel);
  }

  /**
   * A channel is moved when its wanted category changes, and otherwise stays where people put it. A member that is in
   * place costs no query: under load each would wait behind the turns', and a pass over many would take a minute.
   */
  async #placeTeam(rules: Rule[], tiers: Map<string, Tier>): Promise<void> {
    const { core } = this.#parts;
    const stored = new Setting<[name: string, category: string][]>(core.store, "discord.categories");
    const placed = new Map(await stored.get());
    const channels = new Map((await core.conversations.allButThreads()).map(({ id, channel }) => [id, channel]));
    for (const member of await core.team.everyone()) {
      const { name, archived } = member;
      const category = categoryOf(member);
      const id = channels.get(core.conversations.homeId(name));
      const channel = textChannel(this.#guild, id);
      const isInPlace = channel ? placed.get(name) === category || isHidden(channel) : archived;
      if (!category || isInPlace || (id && this.#deleted.has(id))) continue;
      await this.#trying(`make or move the channel of ${name}`, async () => {
        await (channel
          ? moveChannel(channel, category, rules)
          : this.#makeHome(name, category, rules, tiers.get(name) ?? "owner"));
        await stored.set([...placed.set(name, category)]);
      });
    }
  }

  async #makeHome(name: string, category: string, rules: Rule[], tier: Tier): Promise<void> {
    const { core } = this.#parts;
    const home = await core.conversations.home(name);
    const topic = `Talk to ${name}, of your Roundtable, here.`;
    const made = await findOrMakeChannel(this.#guild, {
      name,
      topic,
      rules: this.#rulesFor(tier) ?? rules,
      category: { name: category, rules },
    });
    await core.conversations.attach(home.id, made.id);
    // The next pass notes that it is closed.
    if (!reaches("member", tier)) this.wake();
  }

  #rulesFor(tier: Tier): Rule[] | undefined {
    return rulesForTier(this.#parts.core, this.#guild, this.#parts.ownerId, tier);
  }

  async #reportHidden(): Promise<void> {
    const { core } = this.#parts;
    const lost: string[] = [];
    for (const { channel, host, title } of await this.#channels()) {
      if (!isHidden(channel) || (host && (await core.team.find(host))?.archived)) continue;
      lost.push(`<#${channel.id}> (${host ?? title})`);
    }
    if (lost.length === 0) return;
    const text = `The bot can no longer see ${lost.join(", ")}, and hears nothing there. Allow it View Channel in the channel's settings, and it catches up.`;
    core.log.warn(text);
    await core.alerts.daily(`hidden/${hash("md5", text)}`, text);
  }

  /** The bot's own channels, without those of people in which it has answered a mention. */
  async #channels(): Promise<(Omit<Conversation, "channel"> & { channel: TextChannel | ForumChannel })[]> {
    return (await this.#parts.core.conversations.allButThreads()).flatMap((conversation) => {
      const channel = textChannel(this.#guild, conversation.channel) ?? forumChannel(this.#guild, conversation.channel);
      return channel ? [{ ...conversation, channel }] : [];
    });
  }

  /** A refusal by Discord is reported, and holds nothing else up. Returns whether the work was done. */
  async #trying(task: string, work: () => Promise<void>): Promise<boolean> {
    try {
      await work();
      return true;
    } catch (error) {
      if (!isRefusal(error)) throw error;
      const { log, alerts } = this.#parts.core;
      const text = `The bot could not ${task}: ${error.message}. ${fixFor(error, this.#guild.client.application.id)}`;
      log.warn(text);
      await alerts.daily(`layout/${error.code}`, text);
      return false;
    }
  }
}

/** The entry channel stays where it is, unless the coordinator is given a category. */
function categoryOf(member: Agent | Group): string | undefined {
  if (member.archived) return "Archive";
  if (member.category || member.name === COORDINATOR) return member.category;
  return isGroup(member) ? "Groups" : "Agents";
}
