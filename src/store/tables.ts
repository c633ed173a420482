import type { Generated } from "kysely";

/** JSON is kept as text: both databases treat it alike, and it escapes the NUL that Postgres text cannot hold. */
type Json = string;
/** Milliseconds since the epoch. */
type Time = number;

export interface Tables {
  settings: { key: string; value: Json };
  agents: { name: string; profile: Json };
  groups: { name: string; profile: Json };
  conversations: {
    id: string;
    surface: string;
    kind: string;
    host: string | null;
    channel: string | null;
    parent: string | null;
    title: string | null;
    person: string | null;
    opener: string | null;
    anchor: string | null;
    scope: Generated<Json>;
    epoch: Generated<number>;
  };
  cursors: { channel: string; message: string; unheard: string | null };
  inbox: {
    id: Generated<number>;
    key: string;
    conversation: string;
    kind: string;
    person: string;
    rank: number;
    input: Json;
    at: Time;
    /** Null while the row waits, and 0 once it is dropped. */
    turn: number | null;
  };
  turns: {
    id: Generated<number>;
    conversation: string;
    request_id: string;
    person: string;
    plan: Json | null;
    trace: Json | null;
    crashes: Generated<number>;
    stopped_by: string | null;
    ended_at: Time | null;
  };
  sessions: {
    id: Generated<number>;
    conversation: string;
    agent: string;
    state: Json;
    /** The first entry that is still in the model's context. */
    first_entry: Generated<number>;
    retired_at: Time | null;
  };
  entries: {
    id: Generated<number>;
    session: number;
    turn: number;
    entry_id: string;
    entry: Json;
    /** 1 once an undo has taken it out of the context. */
    withdrawn: Generated<number>;
  };
  /** What tool calls have changed in other tables. */
  revisions: { id: Generated<number>; turn: number; kind: string; revision: Json };
  calls: { key: string; turn: number; result: Json | null };
  outbox: {
    id: Generated<number>;
    key: string;
    bundle: string;
    conversation: string;
    speaker: string | null;
    /** What the message should say, or null when it should be removed. */
    post: Json | null;
    file: Json | null;
    version: Generated<number>;
    delivered: Generated<number>;
    /** A send whose outcome is not known yet. */
    attempt: Json | null;
    message: string | null;
    /** 1 for a post that holds text from the web. */
    untrusted: Generated<number>;
  };
  cards: { id: string; conversation: string; card: Json; expires_at: Time; outcome: string | null };
  counters: { key: string; used: number };
  allowed: { id: string; agent: string; call: Json };
  /** `agent` has the remark already: it wrote it, or was the first to answer it. */
  remarks: { id: Generated<number>; conversation: string; agent: string | null; remark: Json };
  jobs: {
    id: string;
    kind: string;
    conversation: string;
    job: Json;
    state: string;
    starts: Generated<number>;
    at: Time;
  };
  ledger: {
    day: string;
    agent: string;
    purpose: string;
    /** From the conversation's scope. Blank for ordinary work. */
    account: string;
    calls: number;
    input: number;
    output: number;
    cache_read: number;
    cache_write: number;
    usd: number;
  };
  /** The pages that may be opened within a scope, such as a conversation. `url` is a hash. */
  links: { scope: string; url: string };
  memories: {
    id: Generated<number>;
    person: string;
    kind: string;
    text: Json;
    date: string | null;
    /** The turns that added and removed it. A removed one is kept for as long as its turn can be undone. */
    added_in: number | null;
    removed_in: number | null;
  };
  /** What was said, for search. */
  history: {
    /** Negative for a message in one of `places`, which has no turn and belongs to no conversation. */
    id: number;
    turn: number;
    /** A conversation's id, or a place's. */
    conversation: string;
    /** The key of the inbox or outbox row that it is from. */
    source: string;
    speaker: string;
    at: Time;
    untrusted: number;
    /** Blank once its message has been deleted. */
    text: string;
    terms: string;
  };
  /** The channels and threads of people's whose messages are in `history`. */
  places: { id: string; channel: string; parent: string | null; name: string; progress: Json };
  /** The files of the knowledge base. A file that changes gets a new row. */
  documents: {
    id: Generated<number>;
    collection: string;
    /** Within the collection, with forward slashes. */
    path: string;
    /** Of its size and times, and of its bytes. */
    stamp: string;
    digest: string;
    /** Why it could not be read. It then has no passages and no block. */
    problem: string | null;
    block: number | null;
  };
  /** Together and in order, a document's passages are its whole text. `vector` is signed bytes in base64. */
  passages: { document: number; position: number; start: number; place: string; text: string; vector: string | null };
  /** Documents that are indexed together. `size` counts their passages, and `version` the changes to those. */
  blocks: { id: Generated<number>; collection: string; size: number; version: number; layout: Json };
  postings: { block: number; term: string; list: Json };
  schedules: { id: Generated<number>; conversation: string; person: string; schedule: Json; due_at: Time | null };
  /** The posts of the task board. `shown` is the tag that the chat was last given. */
  tags: { conversation: string; tag: string; shown: string | null };
  /** `open` is 1 while anything in it may still happen without a person. */
  projects: { id: Generated<number>; name: string; conversation: string; open: number; project: Json };
  tasks: { conversation: string; project: number; position: number; state: string; task: Json };
}
