// The system prompt and the tools, as the transcript records them. Providers cache, and sign thinking, by the bytes
// that came before, so a change is appended wherever the model can take that, and the start of the request stays.
import { hash } from "node:crypto";
import {
  type Api,
  getCurrentSystemMessage,
  getToolStateChanges,
  type Message,
  type Model,
  renderSystemMessageUpdate,
  type SystemMessage,
  type Tool,
} from "@earendil-works/pi-ai";
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { noteOf } from "./messages.ts";
import type { Section } from "./run-options.ts";
import type { Transcript } from "./transcript.ts";
import { messagesOf } from "./transcript.ts";
import { fewestTokensOf } from "./window.ts";

export interface Instructions {
  sections: Section[];
  tools: Tool[];
  reader?: string;
}

/** A head holds all sections and starts the request. Any other record holds what has changed since. */
export interface InstructionRecord {
  head: boolean;
  /** Tool definitions are left out for a model that only takes today's tools. */
  message: SystemMessage;
  toolsHash: string;
  reader?: string;
  privateTexts: string[];
}

const INSTRUCTIONS = "instructions";
/** In a shorter conversation, a cache miss costs too little to tell the model of a change in a note. */
const WORTH_A_NOTE = 2000;

export function recordIn(entry: SessionEntry): InstructionRecord | undefined {
  return entry.type === "custom" && entry.customType === INSTRUCTIONS ? (entry.data as InstructionRecord) : undefined;
}

/** Records how the instructions differ from those that the model has. With `afresh`, all earlier thinking is left out. */
export function instruct(transcript: Transcript, model: Model<Api>, wanted: Instructions, afresh = false): void {
  const { sections, tools, reader } = wanted;
  const visible = transcript.visible();
  const start = visible.findLastIndex(({ entry }) => recordIn(entry)?.head);
  const records = start < 0 ? [] : visible.slice(start).flatMap(({ entry }) => recordIn(entry) ?? []);
  const known = getCurrentSystemMessage(records.map(({ message }) => message));
  const texts = Object.fromEntries(sections.map(({ name, text }) => [name, text]));
  const changed = Object.keys({ ...known?.sections, ...texts }).filter(
    (name) => known?.sections?.[name] !== texts[name],
  );
  const toolsHash = hash("sha1", JSON.stringify(tools));
  const appends = takesUpdates(model);

  const leaks = records.some(
    (record) => record.reader !== reader && record.privateTexts.some((text) => !Object.values(texts).includes(text)),
  );
  const canAppend = (): boolean => {
    if (appends) return records[0]?.message.toolsAdded !== undefined;
    if (records.some((record) => record.toolsHash !== toolsHash)) return false;
    // A note does not outrank the section that says who the agent is.
    if (changed.includes(sections[0]?.name ?? "")) return false;
    return changed.length === 0 || fewestTokensOf(messagesOf(visible)) > WORTH_A_NOTE;
  };
  const head = afresh || !known || leaks || !canAppend();
  if (!head && changed.length === 0 && records.at(-1)?.toolsHash === toolsHash) return;

  const names = head ? Object.keys(texts) : changed;
  const message: SystemMessage = {
    role: "system",
    content: "",
    sections: Object.fromEntries(names.map((name) => [name, texts[name] ?? null])),
    ...(appends && getToolStateChanges(head ? [] : (known?.toolsAdded ?? []), tools)),
    timestamp: 0,
  };
  const privateTexts = sections.filter((each) => each.private && names.includes(each.name)).map(({ text }) => text);
  const record: InstructionRecord = { head, message, toolsHash, reader, privateTexts };
  transcript.manager.appendCustomEntry(INSTRUCTIONS, record);
}

/** A record as the model gets it. Most models take one system message only, and read a later change as a note. */
export function messageOf({ head, message }: InstructionRecord, model: Model<Api>, tools: Tool[]): Message {
  if (takesUpdates(model)) return message;
  if (head) return { ...message, toolsAdded: tools };
  return { role: "user", content: noteOf(renderSystemMessageUpdate(message)), timestamp: 0 };
}

function takesUpdates({ compat }: Model<Api>): boolean {
  return (compat as { supportsMidConvoSystemMessages?: boolean } | undefined)?.supportsMidConvoSystemMessages === true;
}
