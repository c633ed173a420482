import type { Config } from "../config/schema.ts";
import { Setting } from "../store/settings.ts";
import type { Store } from "../store/store.ts";
import type { RequestContext } from "./inbox/input.ts";
import type { Scope } from "./scope/scope.ts";

declare module "./inbox/input.ts" {
  interface RequestContext {
    /** The hosts that have been allowed for this work. */
    hosts?: string[];
    /** Those of them that were allowed once it had read untrusted text. */
    hostsDespiteText?: string[];
    /** A command that is kept from these raises no further card. */
    hostsDenied?: string[];
  }
}

declare module "../pi/tools.ts" {
  interface ToolOutcome {
    /** The call was kept from these hosts, which nobody has allowed. */
    needsHosts?: string[];
  }
}

const KEY = "hosts";

/** The hosts that sandboxed commands may reach: the config's, those allowed for good, the scope's and those of one request. */
export class Hosts {
  readonly #config: Config;
  readonly #store: Store;
  readonly #setting: Setting<string[]>;

  constructor({ config, store }: { config: Config; store: Store }) {
    this.#config = config;
    this.#store = store;
    this.#setting = new Setting(store, KEY);
  }

  async allowedIn({ hosts = [] }: RequestContext, { grants }: Scope): Promise<string[]> {
    return [...this.#config.sandbox.domains, ...(await this.forGood()), ...(grants?.hosts ?? []), ...hosts];
  }

  /** A command that is `offline` follows untrusted text, and reaches only what was allowed in spite of that. */
  async reachableIn(context: RequestContext, scope: Scope, offline?: boolean): Promise<string[]> {
    return offline
      ? [...(scope.grants?.hosts ?? []), ...(context.hostsDespiteText ?? [])]
      : this.allowedIn(context, scope);
  }

  async forGood(): Promise<string[]> {
    return (await this.#setting.get()) ?? [];
  }

  allowForGood(hosts: string[]): Promise<void> {
    return this.#change((known) => [...new Set([...known, ...hosts])].sort());
  }

  revoke(host: string): Promise<void> {
    return this.#change((known) => known.filter((each) => each !== host));
  }

  #change(change: (known: string[]) => string[]): Promise<void> {
    return this.#store.exclusively(KEY, async () => this.#setting.set(change(await this.forGood())));
  }
}

/** What a go-ahead for hosts adds to the work's context. */
export function withHosts(
  { hosts = [], hostsDespiteText = [], untrusted }: RequestContext,
  more: string[],
): Partial<RequestContext> {
  return { hosts: [...hosts, ...more], hostsDespiteText: untrusted ? [...hostsDespiteText, ...more] : undefined };
}
