import type { Config } from "../config/schema.ts";
import type { Check } from "../lib/check.ts";
import type { Merged } from "../lib/merged.ts";
import type { Secrets } from "../lib/secrets.ts";
import type { Store } from "../store/store.ts";
import type { Core } from "./core.ts";
import type { JobKind } from "./jobs/job.ts";
import type { Evaluation, TestCase } from "./judge/question.ts";
import type { ChatHooks, ConsoleHooks } from "./surface-hooks.ts";
import type { CallHooks, EndHooks, PlanHooks, PromptHooks, ToolHooks } from "./turn-hooks.ts";

/** Background work, housekeeping, and a process's start and end. */
interface ProcessHooks {
  jobs?: JobKind[];
  /** After a restore, in a conversation where an earlier bot went on until `postedAt`: nothing due by then may run. */
  setAside?(conversation: string, postedAt: number): Promise<void>;
  /** Once, in the one process that delivers messages. */
  start?(): Promise<void>;
  /** About once a second, in that same process. */
  tick?(): Promise<void>;
  /** Housekeeping, in that process too: does a small batch, and returns whether more is left. The core trims after it. */
  tidy?(before: number): Promise<boolean>;
  /** In the transaction that deletes a conversation under `retention.days`. */
  erase?(conversation: string): Promise<void>;
  close?(): Promise<void>;
}

interface HookGroups {
  plan: PlanHooks;
  prompt: PromptHooks;
  tools: ToolHooks;
  calls: CallHooks;
  end: EndHooks;
  chat: ChatHooks;
  console: ConsoleHooks;
  process: ProcessHooks;
}

/** A part of the product. Its type names the groups of hooks that it may have, as in `Feature<"tools" | "chat">`. */
export type Feature<Group extends keyof HookGroups = keyof HookGroups> = {
  name: string;
  /** The hooks that a guest's turn has. Of the others it has only the filters on calls. */
  forGuests?: (keyof (PlanHooks & PromptHooks & ToolHooks & EndHooks))[];
} & Merged<HookGroups, Group>;

/** What a feature's folder exports from its feature.ts. */
export interface FeatureModule {
  default(core: Core): Feature | Feature[];
  /** For `roundtable doctor`, which starts no feature. */
  checks?(
    config: Config,
    secrets: Secrets,
    builtInTools: () => Promise<string[]>,
    /** For reading only. It may be of an earlier format. */
    store?: Store,
  ): Iterable<Check> | AsyncIterable<Check>;
  /** For `roundtable judge eval`. */
  evaluation?: Evaluation;
  /** What a judge is tested on before it may give the feature's risky answer. */
  judgeTest?(): Promise<TestCase[]>;
}
