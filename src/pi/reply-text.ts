import { type Api, type AssistantMessage, contentText, type Model } from "@earendil-works/pi-ai";
import { type Failure, failure } from "./failure.ts";
import { type Answer, callsOf, isCutOff } from "./messages.ts";

/** What an agent answers when it has nothing to say. People never see it. */
export const SILENCE = "[silent]";

const MARKER = String.raw`[*_]{0,3}\\?\[\s*silent\s*\\?\][*_]{0,3}\.?`;
const SENTENCE_END = `[.!?…。！？]["'”’)*_]{0,3}`;
const ANY_SILENCE = new RegExp(String.raw`\`?${MARKER}\`?\.?`, "gi");
/** Beside other words the marker counts only before or after them all, and outside any sentence. */
const SILENCE_FIRST = new RegExp(String.raw`^\s*${MARKER}(?=\s)`, "i");
const SILENCE_LAST = new RegExp(String.raw`${MARKER}\s*$`, "i");
const AFTER_A_SENTENCE = new RegExp(String.raw`(?:${SENTENCE_END}[ \n]|[^:\s] *\n)\n*$`);
const ENDS_A_SENTENCE = new RegExp(`${SENTENCE_END}$`);

/** A fence that is still open reaches to the end. Backticks in the middle of a sentence open none. */
const FENCED = String.raw`(?<!\`)(?<ticks>\`{3,})(?:(?<=^[ \t]*\`+)|(?=[\w+#.-]*\r?\n))[\s\S]*?(?:\k<ticks>|(?<open>(?![\s\S])))`;
const TILDES = String.raw`^[ \t]*~~~[\s\S]*?(?:^[ \t]*~~~|(?![\s\S]))`;
const INLINE = String.raw`(?<!\`)(?<span>\`+)(?!\`).*?(?<!\`)\k<span>(?!\`)`;
const CODE = new RegExp([FENCED, TILDES, INLINE].join("|"), "gm");
const OPENING = String.raw`<(?:seed:)?(?:think|thinking|thought)>|\[THINK\]|<\|channel>thought`;
const CLOSING = String.raw`</(?:seed:)?(?:think|thinking|thought)>|\[/THINK\]|<channel\|>`;
const LEADING_BLOCK = new RegExp(String.raw`^\s*(?:${OPENING})[\s\S]*?(?:${CLOSING}|$)`);
const BLOCK_ON_ITS_LINES = new RegExp(String.raw`^(?<!:\s*)(?:${OPENING})[\s\S]*?(?:${CLOSING})\s*`, "m");

/**
 * Whether a model's text may begin with thinking that has only a closing tag. A chat template can write the opening
 * one, and only servers of the Completions API pass the rest on as text.
 */
export type Thinking = "apart" | "maybe first" | "first";

/** How the common chat templates mark a call. */
const CALL_MARKUP =
  /<(?:\w+:)?(?:tool_call|function_call|tools)s?>\s*(?:[[{<]|\w+\s*[<({]|$)|<function=|<invoke name=|\[TOOL_(?:CALLS|REQUEST)\]|\w\[ARGS\]\s*(?:\{|$)|<[|｜](?:python_tag|tool.call)|<\|channel\|>commentary/;
const CALL_AS_JSON = /(?:```\w*\s*)?\[?\s*\{\s*"(?:name|tool|tool_calls|function|type|arguments|parameters)"\s*:/;
const CALL_AS_CODE = /^\s*(?:```tool_code\s*(?:print\()?(?:\w+\.)?|\[)(\w+)\(/m;
/** A call may come with a sentence or two. With more, it is an example in an answer. */
const MOST_PROSE = 300;

export function thinkingOf(model: Model<Api>, previous?: Answer): Thinking {
  if (model.api !== "openai-completions") return "apart";
  return previous?.model === model.id && previous.opensInThought ? "first" : "maybe first";
}

/** Servers that do not parse a model's thinking leave it in the content: as a block, or with only its closing tag. */
export function withoutThinking(text: string, thinking: Thinking = "maybe first"): string {
  const rest = text.replace(LEADING_BLOCK, "");
  // The thinking is over, so any further tag is the answer's own.
  if (rest !== text) return withoutThinking(rest.trimStart(), "apart");
  if (thinking === "apart" || (!text.includes(">") && !text.includes("THINK]"))) return text;
  const end = endOfThinking(text, thinking);
  if (end !== undefined) return text.slice(end).trimStart();
  const block = BLOCK_ON_ITS_LINES.exec(withoutCode(text));
  return block ? withoutThinking(text.slice(0, block.index) + text.slice(block.index + block[0].length)) : text;
}

/** The place after the first closing tag that was not opened, and is neither in code nor a part of a sentence. */
function endOfThinking(text: string, thinking: Thinking): number | undefined {
  // Thinking may leave a fence open.
  const prose = withoutCode(text, { closedOnly: thinking === "first" });
  const opened = prose.search(OPENING);
  for (const { 0: tag, index } of prose.matchAll(new RegExp(CLOSING, "g"))) {
    const end = index + tag.length;
    const line = prose.slice(prose.lastIndexOf("\n", index) + 1, index);
    if (thinking === "first" && line === "") return end;
    if (opened >= 0 && opened < index) return undefined;
    // In a draft, the backtick that ends the code may be yet to come.
    if (!line.includes("`") && endsThinking(text.slice(Math.max(0, index - 40), index), text.slice(end))) return end;
  }
  return undefined;
}

/** Templates put the tag straight after the last thought, or on the next line with a blank one after it. */
function endsThinking(before: string, after: string): boolean {
  const isQuoted = /^["'”’»)\]/|,.]/.test(after) || /(?:\n(?: {2,}|\t+|\d+\. )|:\s*)$/.test(before);
  if (isQuoted) return false;
  if (!before.trim() || ENDS_A_SENTENCE.test(before.trimEnd())) return true;
  if (/[^\n]\n$/.test(before)) return /^\n\n\s*[^\s\p{Ll}]/u.test(after);
  return /[\p{L}\p{N}\p{Emoji_Presentation}`)]$/u.test(before) && /^\n*[^\s\p{Ll}]/u.test(after);
}

/** The answer as it is stored. */
export function cleaned(answer: AssistantMessage, thinking: Thinking): Answer {
  const said = contentText(answer.content, "");
  const isApart = answer.content.some((part) => part.type === "thinking" && part.thinking.trim());
  const content = answer.content.map((part) =>
    part.type === "text" ? { ...part, text: withoutThinking(part.text, isApart ? "apart" : thinking) } : part,
  );
  const opensInThought = !LEADING_BLOCK.test(said) && !said.startsWith(contentText(content, "").slice(0, 20));
  return { ...answer, content, ...(opensInThought && { opensInThought }) };
}

export function withoutSilence(text: string): string {
  if (!/silent/i.test(text)) return text;
  if (!text.replace(ANY_SILENCE, "").trim()) return "";
  const first = SILENCE_FIRST.exec(text)?.[0].length ?? 0;
  const start = /^\s*[^\s\p{Ll}=]/u.test(text.slice(first)) ? first : 0;
  const last = withoutCode(text).search(SILENCE_LAST);
  const end = last > 0 && AFTER_A_SENTENCE.test(text.slice(Math.max(0, last - 40), last)) ? last : text.length;
  return end - start === text.length ? text : text.slice(start, end).trim();
}

/** Why a complete reply is no answer, if it is none. */
export function flawIn(answer: Answer, tools: string[], maySkip = false): Failure | undefined {
  if (callsOf(answer).length > 0) return undefined;
  const text = contentText(answer.content, "");
  if (!(maySkip ? text : withoutSilence(text)).trim()) {
    return isCutOff(answer)
      ? failure("only thinking", "it ran out of room while thinking")
      : failure("empty", "its reply was empty, twice");
  }
  // Other APIs parse calls themselves, so there such a text is an example that someone asked for.
  const mayMissCalls = answer.api === "openai-completions" && tools.length > 0;
  return mayMissCalls && isCallAsText(text, tools)
    ? failure("call as text", "it wrote a tool call as text, twice")
    : undefined;
}

/** Whether the model tried to call a tool, and the server passed that on as text. */
export function isCallAsText(text: string, tools: string[]): boolean {
  if (CALL_MARKUP.test(withoutCode(text)) || tools.includes(CALL_AS_CODE.exec(text)?.[1] ?? "")) return true;
  const start = text.search(CALL_AS_JSON);
  const call = text.slice(start, text.lastIndexOf("}") + 1);
  if (start < 0 || text.length - call.length > MOST_PROSE) return false;
  const names = [...call.matchAll(/"(?:name|tool|function)"\s*:\s*"([\w-]+)"/g)].map(([, name = ""]) => name);
  return names.some((name) => tools.includes(name)) && /"(arguments|parameters|args|input)"\s*:/.test(call);
}

/** What may be shown of an answer that is still arriving: it stops where something that is never shown may begin. */
export function draftOf(text: string, thinking: Thinking = "maybe first"): string {
  const spoken = withoutThinking(text, thinking);
  if (thinking === "first" && spoken === text) return "";
  const said = withoutSilence(spoken);
  const starts = [CALL_AS_JSON, CALL_AS_CODE].map((call) => said.slice(0, 2 * MOST_PROSE).search(call));
  const markup = CALL_MARKUP.test(said) ? withoutCode(said).search(CALL_MARKUP) : -1;
  const end = Math.min(...[...starts, markup, said.length].filter((index) => index >= 0));
  const tail = Math.max(0, end - 24);
  return said.slice(0, tail) + said.slice(tail, end).replace(/[<[][\w/|:>]*$/, "");
}

/** Tells `onText` of each new token, but works out the draft only when that is read, which is far less often. */
export function drafting(onText: (draft: () => string) => void, thinking: Thinking): (text: string) => void {
  let latest = "";
  const draft = (): string => draftOf(latest, thinking);
  return (text) => {
    latest = text;
    onText(draft);
  };
}

/** Of the same length, so that positions in it hold for the text. */
function withoutCode(text: string, { closedOnly = false } = {}): string {
  return text.replace(CODE, (code, _ticks, open?: string) =>
    closedOnly && open !== undefined ? code : "~".repeat(code.length),
  );
}
