import type { AssistantMessage } from "@earendil-works/pi-ai";

/** What an agent answers when it has nothing to say. People never see it. */
export const SILENCE = "[silent]";

const MARKED_SILENCE = /[ \t]*[`*_]*\\?\[\s*silent\s*\\?\](?!\()[`*_]*\.?/gi;
const CODE = /```[\s\S]*?(?:```|$)|`[^`\n]*`/g;
const THINKING_TAG = /<(\/?)(?:seed:)?(?:think|thinking|thought)>|\[(\/?)THINK\]/g;
const OPENS_THINKING =
  /^\s*(?:<((?:seed:)?(?:think|thinking|thought))>[\s\S]*?(?:<\/\1>|$)|\[THINK\][\s\S]*?(?:\[\/THINK\]|$))/;
/** How the common chat templates mark a call. */
const CALL_MARKUP =
  /<(?:\w+:)?(?:tool_call|function_call|tools)s?>\s*(?:[[{<]|\w+\s*[<({]|$)|<function=|<invoke name=|\[TOOL_(?:CALLS|REQUEST)\]|<[|｜](?:python_tag|tool.call)/;
const CALL_AS_JSON = /(?:```\w*\s*)?\[?\s*\{\s*"(?:name|tool|tool_calls|function|type)"\s*:/;
/** A call may follow a short sentence. After more, it is an example in an answer. */
const LONGEST_LEAD_IN = 120;

/** Servers that do not parse a model's thinking leave it in the content: as a block, or with only its closing tag. */
export function withoutThinking(text: string): string {
  const rest = text.replace(OPENS_THINKING, "");
  if (rest !== text) return withoutThinking(rest.trimStart());
  if (text.search(THINKING_TAG) < 0) return text;
  let opened: number | undefined;
  for (const { 0: tag, 1: slash, 2: bracketSlash, index } of withoutCode(text).matchAll(THINKING_TAG)) {
    if (!slash && !bracketSlash) opened ??= index;
    else return withoutThinking((text.slice(0, opened ?? 0) + text.slice(index + tag.length)).trim());
  }
  return text;
}

/** The answer as it is stored. */
export function cleaned(answer: AssistantMessage): AssistantMessage {
  const content = answer.content.map((part) =>
    part.type === "text" ? { ...part, text: withoutThinking(part.text) } : part,
  );
  return { ...answer, content };
}

export function withoutSilence(text: string): string {
  const rest = text.replace(MARKED_SILENCE, "");
  return rest === text ? text : rest.trim();
}

/** Whether the model tried to call a tool, and the server passed that on as text. */
export function isCallAsText(text: string, tools: string[]): boolean {
  if (CALL_MARKUP.test(withoutCode(text))) return true;
  const start = text.search(CALL_AS_JSON);
  if (start < 0 || start > LONGEST_LEAD_IN || !/[}\]]\s*(```)?\s*$/.test(text)) return false;
  const name = /"(?:name|tool|function)"\s*:\s*"([\w-]+)"/.exec(text)?.[1] ?? "";
  return tools.includes(name) && /"(arguments|parameters|args|input)"\s*:/.test(text);
}

/** What may be shown of an answer that is still arriving: it stops where something that is never shown may begin. */
export function draftOf(text: string): string {
  const said = withoutSilence(withoutThinking(text));
  const json = said.slice(0, 2 * LONGEST_LEAD_IN).search(CALL_AS_JSON);
  const markup = CALL_MARKUP.test(said) ? withoutCode(said).search(CALL_MARKUP) : -1;
  const end = Math.min(...[json, markup, said.length].filter((index) => index >= 0));
  const tail = Math.max(0, end - 16);
  return said.slice(0, tail) + said.slice(tail, end).replace(/[<[][\w/|:]*$/, "");
}

/** Of the same length, so that positions in it hold for the text. */
function withoutCode(text: string): string {
  return text.replace(CODE, (code) => "~".repeat(code.length));
}
