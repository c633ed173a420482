import { type AssistantMessage, contentText } from "@earendil-works/pi-ai";
import { type Failure, failure } from "./failure.ts";
import { type Answer, callsOf, isCutOff } from "./messages.ts";

/** What an agent answers when it has nothing to say. People never see it. */
export const SILENCE = "[silent]";

const MARKED_SILENCE = /[ \t]*[`*_]*\\?\[\s*silent\s*\\?\](?!\()[`*_]*\.?/gi;
const CODE = /```[\s\S]*?(?:```|$)|`[^`\n]*`/g;
const OPENING = String.raw`<(?:seed:)?(?:think|thinking|thought)>|\[THINK\]|<\|channel>thought`;
const CLOSING = String.raw`</(?:seed:)?(?:think|thinking|thought)>|\[/THINK\]|<channel\|>`;
const LEADING_BLOCK = new RegExp(String.raw`^\s*(?:${OPENING})[\s\S]*?(?:${CLOSING}|$)`);
const BLOCK_ON_ITS_LINES = new RegExp(String.raw`^[ \t]*(?:${OPENING})[\s\S]*?(?:${CLOSING})\s*`, "m");
const CLOSING_LINE = new RegExp(String.raw`^[ \t]*(?:${CLOSING})[ \t]*$`, "m");
/** After a space, the tag is a word in a sentence about it. */
const CLOSING_AFTER_TEXT = new RegExp(String.raw`(?<![ \t(])(?:${CLOSING})|(?:${CLOSING})(?=\n|$)`);

/** How the common chat templates mark a call. */
const CALL_MARKUP =
  /<(?:\w+:)?(?:tool_call|function_call|tools)s?>\s*(?:[[{<]|\w+\s*[<({]|$)|<function=|<invoke name=|\[TOOL_(?:CALLS|REQUEST)\]|\w*\[ARGS\]|<[|｜](?:python_tag|tool.call)|<\|channel\|>commentary/;
const CALL_AS_JSON = /(?:```\w*\s*)?\[?\s*\{\s*"(?:name|tool|tool_calls|function|type|arguments|parameters)"\s*:/;
const CALL_AS_CODE = /^\s*(?:```tool_code\s*(?:print\()?(?:\w+\.)?|\[)(\w+)\(/m;
/** A call may come with a sentence or two. With more, it is an example in an answer. */
const MOST_PROSE = 300;

/** Servers that do not parse a model's thinking leave it in the content: as a block, or with only its closing tag. */
export function withoutThinking(text: string): string {
  const rest = text.replace(LEADING_BLOCK, "");
  if (rest !== text) return withoutThinking(rest.trimStart());
  if (!text.includes(">") && !text.includes("THINK]")) return text;
  const prose = withoutCode(text);
  const block = BLOCK_ON_ITS_LINES.exec(prose);
  if (block) return withoutThinking(text.slice(0, block.index) + text.slice(block.index + block[0].length));
  if (new RegExp(OPENING).test(text)) return text;
  // Thinking may hold a stray backtick, so a tag on a line of its own counts even in what looks like code.
  const closing = CLOSING_LINE.exec(text) ?? CLOSING_AFTER_TEXT.exec(prose);
  return closing ? text.slice(closing.index + closing[0].length).trimStart() : text;
}

/** The answer as it is stored. */
export function cleaned(answer: AssistantMessage): Answer {
  const said = contentText(answer.content, "");
  const content = answer.content.map((part) =>
    part.type === "text" ? { ...part, text: withoutThinking(part.text) } : part,
  );
  const opensInThought = !LEADING_BLOCK.test(said) && !said.startsWith(contentText(content, "").slice(0, 20));
  return { ...answer, content, ...(opensInThought && { opensInThought }) };
}

export function withoutSilence(text: string): string {
  const rest = text.replace(MARKED_SILENCE, "");
  return rest === text ? text : rest.trim();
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

/**
 * What may be shown of an answer that is still arriving: it stops where something that is never shown may begin.
 * With `opensInThought`, the model is known to think until it writes a closing tag.
 */
export function draftOf(text: string, opensInThought = false): string {
  const spoken = withoutThinking(text);
  if (opensInThought && spoken === text) return "";
  const said = withoutSilence(spoken);
  const starts = [CALL_AS_JSON, CALL_AS_CODE].map((call) => said.slice(0, 2 * MOST_PROSE).search(call));
  const markup = CALL_MARKUP.test(said) ? withoutCode(said).search(CALL_MARKUP) : -1;
  const end = Math.min(...[...starts, markup, said.length].filter((index) => index >= 0));
  const tail = Math.max(0, end - 24);
  return said.slice(0, tail) + said.slice(tail, end).replace(/[<[][\w/|:>]*$/, "");
}

/** Tells `onText` of each new token, but works out the draft only when that is read, which is far less often. */
export function drafting(onText: (draft: () => string) => void, opensInThought = false): (text: string) => void {
  let latest = "";
  const draft = (): string => draftOf(latest, opensInThought);
  return (text) => {
    latest = text;
    onText(draft);
  };
}

/** Of the same length, so that positions in it hold for the text. */
function withoutCode(text: string): string {
  return text.replace(CODE, (code) => "~".repeat(code.length));
}
