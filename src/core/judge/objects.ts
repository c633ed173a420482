import { unlessThrown } from "../../lib/problem.ts";

export type Fields = Record<string, unknown>;

export interface Found {
  objects: Fields[];
  /** The text outside them, with any object that is broken. */
  rest: string;
  /** An object has a key twice, and only the later value was kept. */
  repeatsKey: boolean;
}

/** A string, with its colon if it is a key, or a brace, or a comma that nothing follows. */
const TOKEN = /"(?:[^"\\\n]|\\.)*"(\s*:)?|[{}]|,(?=\s*\})/g;

/** Models wrap their JSON in a code fence or a sentence, repeat it, and think aloud before it. */
export function objectsIn(text: string): Found {
  const said = text.split("</think>").at(-1) ?? "";
  if (said.includes("<think>")) return { objects: [], rest: said, repeatsKey: false };
  const found: Found = { objects: [], rest: "", repeatsKey: false };
  let read = 0;
  for (const { start, end } of outermostBraces(said)) {
    const parsed = unlessThrown(() => parse(said.slice(start, end)));
    if (!parsed) continue;
    found.objects.push(parsed.object);
    found.repeatsKey ||= parsed.repeatsKey;
    found.rest += `${said.slice(read, start)} `;
    read = end;
  }
  return { ...found, rest: found.rest + said.slice(read) };
}

function outermostBraces(text: string): { start: number; end: number }[] {
  const open: number[] = [];
  const pairs: { start: number; end: number }[] = [];
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (token === "{") open.push(index);
    const start = token === "}" ? open.pop() : undefined;
    if (start === undefined) continue;
    while ((pairs.at(-1)?.start ?? -1) > start) pairs.pop();
    pairs.push({ start, end: index + 1 });
  }
  return pairs;
}

function parse(json: string): { object: Fields; repeatsKey: boolean } {
  const object: Fields = JSON.parse(json.replace(TOKEN, (token) => (token === "," ? "" : token)));
  return { object, repeatsKey: countKeys(json) > countKeys(JSON.stringify(object)) };
}

function countKeys(json: string): number {
  return [...json.matchAll(TOKEN)].filter(([, colon]) => colon).length;
}
