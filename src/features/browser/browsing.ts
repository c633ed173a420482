// The browser as a turn may use it: which pages open, which steps need a go-ahead, and what the agent reads.
import { isDeepStrictEqual } from "node:util";
import type { Core } from "../../core/core.ts";
import { tag } from "../../core/inbox/envelope.ts";
import { scopesOf } from "../../core/inbox/known-links.ts";
import { pagesAndPartsOf } from "../../core/inbox/links.ts";
import { type Call, type Proposal, proposedFor } from "../../core/tool.ts";
import type { Browser } from "../../lib/browser/browser.ts";
import type { Target, View } from "../../lib/browser/protocol.ts";
import { cut } from "../../lib/text/words.ts";
import type { ToolOutcome } from "../../pi/tools.ts";
import { actionOf, refIn } from "./actions.ts";
import { keep } from "./files.ts";
import { hasLogins } from "./logins.ts";
import { dialInSandbox, isAmong, isLoopback, isOwnServer } from "./own-server.ts";
import type { Args } from "./parameters.ts";

type Parts = Core<"chat" | "workspace" | "team">;

/** Where a conversation's tab is. */
interface Place {
  url: string;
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
    if (!verb || !ref || (args.action === "download" && args.url) || this.#places.get(id)?.isOwnServer)
      return undefined;
    // What is bound to fail is not worth a card.
    const action = await actionOf(this.#core, args, call);
    const target = await this.#browser.target(id, ref, call.signal);
    const { origin, label } = target;
    if (action.action === "type" && action.origin && action.origin !== origin)
      throw new Error(`Nothing was typed: that secret is for ${action.origin}, and the field is on ${origin}.`);
    if (URL.canParse(origin) && isAmong(scope.grants?.hosts ?? [], new URL(origin))) return undefined;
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
    const action = await actionOf(this.#core, args, call, wanted?.url);
    const place = wanted ?? this.#places.get(key);
    if (!place) throw new Error("No page is open. Open one first.");
    if (args.action === "screenshot" && args.path && !/\.png$/i.test(args.path))
      throw new Error("A screenshot is a PNG, so path must end in .png.");
    // Before the step, since a failure quotes the page too.
    turn.distrust();
    await this.#requireAsApproved(args, call);
    const dial = place.isOwnServer ? await dialInSandbox(this.#core, turn) : undefined;
    const room = Math.min(LONGEST_SNAPSHOT, Math.floor(call.room * 0.7));
    this.#places.set(key, place);
    const view = await this.#browser.act({ key, dial, signedIn: hasLogins(call) && !dial }, action, room, signal);
    if (/^https?:/.test(view.url)) place.url = view.url;
    return view.screenshot ? this.#picture(view.screenshot, args, call) : this.#page(view, place, args, call);
  }

  async forget(conversation: string): Promise<void> {
    if (this.#places.delete(conversation)) await this.#browser.closeTab(conversation);
  }

  async #admit(written: string, { turn }: Call): Promise<Place> {
    const { web } = this.#core;
    const { conversation, plan } = turn;
    const current = this.#places.get(conversation.id);
    const url = urlFrom(written.trim(), current?.url);
    if (await isOwnServer(this.#core, turn, url)) return { url: url.href, isOwnServer: true };
    await web.admit(url.href, turn).catch((cause: Error) => {
      const hint =
        " If you mean a server of your own, start it in the sandbox as a background command, and let it begin to listen.";
      throw isLoopback(url) ? new Error(cause.message + hint) : cause;
    });
    if (url.hash && !(await web.links.has(scopesOf(conversation.id, plan.context), url.href)))
      throw new Error("Refused: nobody gave the part after the #. Open the page without it.");
    return { url: url.href, isOwnServer: false };
  }

  /** Another turn may have moved the tab since the card was made, and the same reference then means something else. */
  async #requireAsApproved(args: Args, call: Call): Promise<void> {
    const [approved, ref] = [await proposedFor<Target>(this.#core.cards, call), refIn(args)];
    if (!approved || !ref) return;
    if (!isDeepStrictEqual(approved, await this.#browser.target(call.turn.conversation.id, ref, call.signal)))
      throw new Error("Nothing was done: the page has changed since the card was made. look shows it.");
  }

  async #page(
    { url, text, links, downloads }: View,
    place: Place,
    { action, path }: Args,
    call: Call,
  ): Promise<ToolOutcome> {
    const { conversation, plan } = call.turn;
    const saved: string[] = [];
    for (const [at, file] of downloads.entries())
      saved.push(await keep(this.#core, call, file, "downloads", action === "download" && at === 0 ? path : undefined));
    return call.commit(async () => {
      // The agent may have put anything into the links of its own pages.
      if (!place.isOwnServer)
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

/** A snapshot gives links as the page has them, so they may be relative. */
function urlFrom(written: string, base: string | undefined): URL {
  const host = /^(localhost|\d+(\.\d+){3})(:\d+)?([/?#]|$)/.test(written) ? "http://" : "https://";
  const isBare = !base || host === "http://" || /^(www\.|([\w-]+\.)+(com|org|net|io|dev)([:/?#]|$))/i.test(written);
  const url = URL.parse(isBare && !/^[a-z][\w+.-]*:(?!\d)/i.test(written) ? host + written : written, base);
  if (!url || !/^https?:$/.test(url.protocol)) throw new Error("Refused: only http and https addresses open.");
  return url;
}
