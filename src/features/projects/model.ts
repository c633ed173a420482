// A project and its tasks as they are stored, and what follows from that alone.
import type { Tag } from "../../core/chat/board.ts";
import type { Passage } from "../../core/inbox/envelope.ts";
import type { Enclosure, Input, RequestContext } from "../../core/inbox/input.ts";
import type { Turn } from "../../core/records/turn.ts";
import type { Call } from "../../core/tool.ts";
import type { BudgetedCall } from "../../core/usage/budget.ts";
import { type Person, reaches, type Speaker, type Tier } from "../../lib/access.ts";
import type { PlannedTask } from "./plan.ts";

declare module "../../core/inbox/input.ts" {
  interface InputKinds {
    /** A task's agent or reviewer is to work on it. */
    task: true;
    /** The bot is to do its own part of a task: a checkout, a check or a merge. */
    step: true;
    /** The bot is to offer a project's branch, or to push it. */
    delivery: true;
    /** Nothing more can run in a project. */
    project: true;
  }
  interface Input {
    /** It is a task's first, and its text is the task's instructions. */
    startsTask?: boolean;
    /** The project that it reports on. */
    project?: number;
  }
}

/** The `opener` of a task's conversation. */
export const TASK = "task";
/** The action of a project's buttons, and the kinds of its cards. */
export const PROJECT = "project";
export const PLAN = "plan";
export const PUSH = "push";
export const ATTEMPTS = 3;

/**
 * waiting → preparing → working → checking → review → merging → done, less the steps that a task has no need of.
 * From checking, review or merging it may go back to working. Outside a repository, merging only lets a message go first.
 */
export type State =
  "waiting" | "preparing" | "working" | "checking" | "review" | "merging" | "done" | "blocked" | "cancelled";

export interface Task extends PlannedTask {
  conversation: string;
  position: number;
  state: State;
  after: string[];
  context: RequestContext;
  /** The agent that added it after the go-ahead. */
  addedBy?: string;
  /** How many it has spent. */
  attempts: number;
  /** Its agent has been set to work, in a checkout if it needs one. */
  hasBegun?: boolean;
  isPrepared?: boolean;
  pausedBy?: string;
  /** Why it is blocked. */
  reason?: string;
  /** It was blocked in review, and its work stands. */
  awaitsReview?: boolean;
  /** Its turn was cut off by a budget, or by an outage. */
  wait?: { budget: BudgetedCall } | { until: number };
  /** When its provider first failed, while no turn has got through since. */
  outageSince?: number;
  /** The tag that its post was last given. */
  tag?: Tag;
  /** Why it went back to its agent, until the agent has read that. */
  feedback?: { text: string; enclosures?: Enclosure[] };
  /** What people have written to it, and which agents have read that. */
  heard: (Passage & { readBy: string[] })[];
  /** What its agent submitted, and the bot's own account of that work. */
  result?: string;
  record?: Enclosure[];
  files?: string[];
  /** The checks that its submitted work has passed. */
  passed?: string[];
  /** What was submitted. The checkout matches it until the task is with its agent again. */
  commit?: string;
  /** A check was cut off, and what it wrote is still in the checkout. */
  isDirty?: boolean;
  /** Other work has come into its checkout since the setup last ran. */
  needsSetup?: boolean;
  /** Stored before the project's branch moves. From then on the merge is finished, whatever anyone asks. */
  merge?: { from: string; to: string };
  /** Its checkout may hold work that is on no branch. */
  isUnsaved?: boolean;
}

/** A project's work in a repository. */
export interface Code {
  repository: string;
  /** Settled when its first task starts. */
  branch?: string;
  /** The remote has been brought in since the project began, or last came to an end. */
  isCurrent?: boolean;
  /** The last task's commit, the last of those that a card was raised for, and the last that the remote has. */
  tip?: string;
  offered?: string;
  pushed?: string;
  due?: "offer" | (Offer & { card: string });
  link?: string;
}

/** What a push's card is for. */
export interface Offer {
  project: number;
  /** It is `tip`, with whatever people have pushed to the branch. */
  commit: string;
  tip: string;
  /** For the pull request. */
  summary: string;
}

export interface Project {
  id: number;
  name: string;
  /** Where it was asked for, and the agent that planned it. */
  conversation: string;
  agent: string;
  /** The conversations from which that agent had been given the work. */
  origins: string[];
  person: Person;
  tier: Tier;
  context: RequestContext;
  title: string;
  goal: string;
  account: string;
  /** The budget that it began with, which is also what Add budget adds. */
  budgetUsd: number;
  domains: string[];
  code?: Code;
  pausedBy?: string;
  cancelledBy?: string;
  /** The limit at which the person was asked for more budget, while that question stands. */
  shortAt?: number;
  /** Its agent has been told that nothing more can run, and nothing has run since. */
  isReported?: boolean;
  tasks: Task[];
}

const TAG_OF: Record<State, Tag> = {
  waiting: "Waiting",
  preparing: "Working",
  working: "Working",
  checking: "Review",
  review: "Review",
  merging: "Review",
  done: "Done",
  blocked: "Blocked",
  cancelled: "Cancelled",
};

export function tagOf(project: Project, task: Task): Tag {
  if (isAtRest(task)) return TAG_OF[task.state];
  if (task.pausedBy) return "Blocked";
  return project.pausedBy || task.wait ? "Waiting" : TAG_OF[task.state];
}

export function isClosed({ state }: Task): boolean {
  return state === "done" || state === "cancelled";
}

/** Only a person can make anything happen in it. */
export function isAtRest(task: Task): boolean {
  return isClosed(task) || task.state === "blocked";
}

/** The agent whose turn it is. In the other states it is the bot's, or nobody's. */
export function actorOf({ state, agent, reviewer }: Task): string | undefined {
  return state === "working" ? agent : state === "review" ? reviewer : undefined;
}

/** Whether its checkout must be put back to its commit before anyone works in it or saves it. */
export function mayBeDirty({ isDirty, commit, merge, state }: Task): boolean {
  return isDirty === true || (commit !== undefined && !merge && (state === "checking" || state === "merging"));
}

export function dependenciesOf({ tasks }: Project, { after }: Task): Task[] {
  return tasks.filter(({ id }) => after.includes(id));
}

/** Tasks run at their creator's tier, so nobody below it may tell them what to do. */
export function maySteer(project: Project, person: Speaker): boolean {
  return person.id === project.person.id || reaches(person.tier, project.tier);
}

export function mayStop(project: Project, person: Speaker): boolean {
  return person.id === project.person.id || reaches(person.tier, "admin");
}

/** What people have written to a turn, but for a go-ahead. */
export function messagesIn({ plan, inputs, steering }: Turn): Input[] {
  return [...(plan.card?.approved ? [] : inputs), ...steering].filter(({ kind }) => kind === "message");
}

export const UNASKED = "no person has asked for this change.";

/** Whether the turn answers a person, and not a report, a schedule or another agent. */
export function isForPerson({ turn }: Call): boolean {
  return [...turn.inputs, ...turn.steering].some(({ kind }) => kind === "message" || kind === "choice");
}

export function branchOf({ name, code }: Project): string {
  return code?.branch ?? `roundtable/${name}`;
}
