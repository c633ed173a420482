// The browser as a turn may use it: which pages open, which steps need a go-ahead, and what the agent reads.
import { isDeepStrictEqual } from "node:util";
import type { Core } from "../../core/core.ts";
import { tag } from "../../core/inbox/envelope.ts";
import { scopesOf } from "../../core/inbox/known-links.ts";
import { pageOf, pagesAndPartsOf } from "../../core/inbox/links.ts";
import { type Call, type Proposal, proposedFor } from "../../core/tool.ts";
import { NOT_KNOWN } from "../../core/web.ts";
import type { Browser } from "../../lib/browser/browser.ts";
import type { Target, View } from "../../lib/browser/protocol.ts";
import { cut } from "../../lib/text/words.ts";
import type { ToolOutcome } from "../../pi/tools.ts";
import { actionOf, refIn } from "./actions.ts";
import { keep } from "./files.ts";
import { hasLogins } from "./logins.ts";
import { dialInSandbox, isAmong, isInSandbox, isLoopback } from "./own-server.ts";
import type { Args } from "./parameters.ts";

type Parts = Core<"chat" | "workspace" | "team">;

/** Where a conversation's tab is. */
interface Place {
  bases: string[];
  isOwnServer: boolean;
}

/** The steps that act on a site, in a card's words. */
const ACTS: Partial<Record<Args["action"], string>> = {
  click: "click",
  type: "type into",
  choose: "choose in",
  press: "press a key in",
  upload: "upload a file to",
  download: "click",
};
const START_IT = "A server of your own opens once it listens, as a background command in the sandbox.";
const LONGEST_SNAPSHOT = 12_000;

export class Browsing {
  readonly #core: Parts;
  readonly #browser: Browser;
  readonly #places = new Map<string, Place>();

  constructor(core: Parts, browser: Browser) {
    this.#core = core;
    this.#browser = browser;
  }

  async propose(args: Args, call: Call): Promise<Proposal | undefined> {
    const { id, scope } = call.turn.conversation;
    const [verb, ref] = [ACTS[args.action], refIn(args)];
    if (!verb || !ref || (args.action === "download" && args.url)) return undefined;
    // What is bound to fail is not worth a card.
    const isOwnServer = this.#places.get(id)?.isOwnServer;
    const action = await actionOf(this.#core, args, call, { isOwnServer });
    const target = await this.#target(ref, call);
    const { origin, label } = target;
    if (action.action === "type" && action.origin && action.origin !== origin)
      throw new Error(`Nothing was typed: that secret is for ${action.origin}, and the field is on ${origin}.`);
    const site = URL.parse(origin);
    if (site && ((isOwnServer && isLoopback(site)) || isAmong(scope.grants?.hosts ?? [], site))) return undefined;
    const what = args.action === "type" && args.secret ? `type the secret ${args.secret} into` : verb;
    return {
      reason: `on ${origin}, it would ${what} ${label}.`,
      preview: "",
      data: target,
      waiver: `browser ${origin}`,
    };
  }

  async run(args: Args, call: Call): Promise<ToolOutcome> {
    const { turn, signal } = call;
    const key = turn.conversation.id;
    const wanted =
      ["open", "download"].includes(args.action) && args.url ? await this.#admit(args.url, call) : undefined;
    const { isOwnServer } = wanted ?? this.#places.get(key) ?? {};
    const action = await actionOf(this.#core, args, call, { url: wanted?.url, isOwnServer });
    if (isOwnServer === undefined) throw new Error("No page is open. Open one first.");
    if (args.action === "screenshot" && args.path && !/\.png$/i.test(args.path))
      throw new Error("A screenshot is a PNG, so path must end in .png.");
    // Before the step, since a failure quotes the page too.
    turn.distrust();
    await this.#requireAsApproved(args, call);
    const dial = isOwnServer ? await dialInSandbox(this.#core, turn) : undefined;
    const room = Math.min(LONGEST_SNAPSHOT, Math.floor(call.room * 0.7));
    const view = await this.#browser.act({ key, dial, signedIn: hasLogins(call) && !dial }, action, room, signal);
    if (view.screenshot) return this.#picture(view.screenshot, args, call);
    this.#places.set(key, { bases: view.bases, isOwnServer });
    // The agent may have put anything into the links of its own pages.
    return this.#page(isOwnServer ? { ...view, links: [] } : view, args, call);
  }

  async forget(conversation: string): Promise<void> {
    if (this.#places.delete(conversation)) await this.#browser.closeTab(conversation);
  }

  #target(ref: string, call: Call): Promise<Target> {
    const key = call.turn.conversation.id;
    const signedIn = hasLogins(call) && !this.#places.get(key)?.isOwnServer;
    return this.#browser.target({ key, signedIn }, ref, call.signal);
  }

  async #admit(written: string, { turn }: Call): Promise<{ url: string; isOwnServer: boolean }> {
    const { web } = this.#core;
    const readings = readingsOf(written.trim(), this.#places.get(turn.conversation.id)?.bases);
    if (readings.length === 0) throw new Error("Refused: only http and https addresses open.");
    for (const url of readings) {
      if (await isInSandbox(this.#core, turn, url)) return { url: url.href, isOwnServer: true };
      if (!(await web.isGiven(pageOf(url.href) ?? "", turn))) continue;
      if (url.hash && !(await web.isGiven(url.href, turn)))
        throw new Error("Refused: nobody gave the part after the #. Open the page without it.");
      return { url: url.href, isOwnServer: false };
    }
    throw new Error(readings.some(isLoopback) ? `${NOT_KNOWN} ${START_IT}` : NOT_KNOWN);
  }

  /** Another turn may have moved the tab since the card was made, and the same reference then means something else. */
  async #requireAsApproved(args: Args, call: Call): Promise<void> {
    const [approved, ref] = [await proposedFor<Target>(this.#core.cards, call), refIn(args)];
    if (!approved || !ref) return;
    if (!isDeepStrictEqual(approved, await this.#target(ref, call)))
      throw new Error("Nothing was done: the page has changed since the card was made. look shows it.");
  }

  async #page({ url, text, links, downloads }: View, { action, path }: Args, call: Call): Promise<ToolOutcome> {
    const { conversation, plan } = call.turn;
    const saved: string[] = [];
    for (const [at, file] of downloads.entries())
      saved.push(await keep(this.#core, call, file, "downloads", action === "download" && at === 0 ? path : undefined));
    return call.commit(async () => {
      await this.#core.web.links.add(scopesOf(conversation.id, plan.context), pagesAndPartsOf(links));
      const page = tag("page", { url: cut(url, 300), untrusted: "true" }, [...saved, text].join("\n"));
      return { text: page, enveloped: true, failed: (action === "download" && saved.length === 0) || undefined };
    });
  }

  async #picture(bytes: Uint8Array, { path }: Args, call: Call): Promise<ToolOutcome> {
    const { id, scope } = call.turn.conversation;
    const name = "screenshot.png";
    // All that is in a checkout is merged.
    const text =
      path || !scope.repository
        ? await keep(this.#core, call, { name, bytes }, "screenshots", path)
        : "It is not saved: give a path for that.";
    return {
      text,
      images: [
        await this.#core.attachments.keepImage(id, path ?? name, { kind: "image", bytes, mimeType: "image/png" }),
      ],
    };
  }
}

/** A snapshot's links are relative, and people leave the scheme out. */
function readingsOf(written: string, bases: string[] = []): URL[] {
  const isBare = /^(localhost|[\w-]+(\.[\w-]+)+)(:\d+)?([/?#]|$)/i.test(written);
  const withScheme = isBare ? ["http", "https"].map((scheme) => `${scheme}://${written}`) : [];
  const readings = [...withScheme, written, ...bases.map((base) => URL.parse(written, base)?.href ?? "")].flatMap(
    (each) => URL.parse(each) ?? [],
  );
  // Someone who writes example.com has given both, and only a development server is likely to lack TLS.
  const isLikely = (url: URL): boolean => !isBare || (url.protocol === "http:") === isLoopback(url);
  return readings.filter(({ protocol }) => /^https?:$/.test(protocol)).sort((a, b) => +isLikely(b) - +isLikely(a));
}
