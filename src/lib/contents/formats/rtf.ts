import { bytesOf, type Contents, type Pictures, type Source } from "./format.ts";
import { joined, note } from "./markup/marks.ts";
import { asContents, textOfWhole } from "./office.ts";

/** The label that the writer showed before a list's item. officeparser would count the items itself, in digits. */
const LABEL = /\{\\(?:listtext|pntext)\b ?((?:[^{}\\]|\\.|\{[^{}]*\})*)\}/gs;
const LIST_SETTINGS = /\{\\\*\\pn\b(?:[^{}]|\{[^{}]*\})*\}|(?<!\\)\\(?:ls|ilvl)\d+ ?/g;
const DOUBLE_STRIKE = /(?<!\\)\\striked(?=[01])/g;
/** An innermost group, which has settings and then words. */
const GROUP = /(?<!\\)\{(?=((?:\\(?!u-?\d)[a-z]+-?\d*\s*){1,60}))\1([^{}]*)\}/g;
const BULLET = /\\'(b7|a7|d8|fc)\s*\\tab|\\u(-\d+|6\d{4}|8226)\b|\\bullet/;
/** Fields whose value is not in their result. */
const FIELD =
  /\{\\field\b(?=[^{}]*\{\\\*\\fldinst[^A-Z]{0,300}(FORMCHECKBOX|FORMDROPDOWN|EQ)\b(.{0,2000}?)(?:\\fldrslt|$))/gs;

export async function read(source: Source, pictures: Pictures): Promise<Contents> {
  const rtf = (await bytesOf(source)).toString("latin1").replace(DOUBLE_STRIKE, "\\strike");
  const listless = rtf.search(LABEL) < 0 ? rtf : rtf.replace(LABEL, plainLabel).replace(LIST_SETTINGS, "{}");
  const mended = listless.replace(
    FIELD,
    (start, kind: string, settings: string) => `{${fieldValue(kind, settings)}}${start}`,
  );
  const marked = mended.replace(GROUP, (group, settings: string, words: string) =>
    /\\v1?\b/.test(settings) && words.trim() ? `{${settings}{[Hidden text: }${words}]}` : group,
  );
  const { text } = asContents(await textOfWhole(Buffer.from(marked, "latin1"), "rtf", pictures));
  const isWhole = rtf.replaceAll("\0", "").trimEnd().endsWith("}");
  return asContents(joined([text, isWhole ? "" : note("The file is cut off here")]));
}

function plainLabel(_: string, label: string): string {
  return BULLET.test(label) ? "{- }" : `{${label.replace(/\\pard\b/g, "").replace(/\\tab\b ?/g, "{ }")}}`;
}

function fieldValue(kind: string, settings: string): string {
  const [stated, usual] = [/\\ffres(\d+)/, /\\ffdefres(\d+)/].map((setting) => setting.exec(settings)?.[1]);
  // 25 stands for the default.
  const value = stated && stated !== "25" ? stated : usual;
  if (kind === "FORMCHECKBOX" && (stated ?? usual)) return value === "1" ? "\\uc0\\u9746" : "\\uc0\\u9744";
  const choice = [...settings.matchAll(/\\ffl ?([^{}]*)\}/g)][Number(value ?? 0)]?.[1];
  return choice ?? (kind === "EQ" ? "[Equation or ruby, not read]" : "[Form field, not read]");
}
