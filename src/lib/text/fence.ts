/** Invisible, but not white space: Discord neither trims it nor reads markup through it. */
export const ZERO_WIDTH_SPACE = "\u200b";

/** Line breaks, other control characters and the marks that reverse the direction of what follows. */
const CONTROLS = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]+/gu;

/** A lone underscore inside a word is left out: it cannot close italics. */
const INLINE_MARKUP = /[\\*`]|~(?=~)|(?<=~)~|\|(?=\|)|(?<=\|)\||(?<![a-z\d])_|_(?![a-z\d])|(?<=\])\(/gi;

/** The place before the mark that starts a heading, small print, a quote or a list item. */
const BEFORE_BLOCK_MARKUP = /^(?=(?:#{1,3}|-#|[-+]) |>)|(?<=^\d{1,9})(?=\. )/;

/** The first character of a mention, or of a tag such as <#channel> or <t:time>. */
const TAG_START = /@(?=everyone|here)|<(?=[@#:/]|[a-z]+:)/gi;

const INVISIBLE = /[^\P{C}\n\t]|[\u2028\u2029\p{Default_Ignorable_Code_Point}]/gu;

/** Spells out the characters that would hide, or reorder, part of what a person is asked to approve. */
export function visible(text: string): string {
  return text.replace(INVISIBLE, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

/** A Discord code block that shows `text` as it is, whatever backticks it holds. */
export function fenced(text: string): string {
  // Discord does not take a blank block for a block, and would pair its fence with a later one.
  const body = text.trim() === "" ? ZERO_WIDTH_SPACE : defused(text);
  return `\`\`\`\n${body}\n\`\`\``;
}

/** Code in which no run of backticks can end its block. */
export function defused(code: string): string {
  return code.replace(/`(?=``)/g, `\`${ZERO_WIDTH_SPACE}`);
}

/** Untrusted text as one line of a message, with no Markdown or mention left in it. Not for use inside code. */
export function plain(text: string): string {
  return text
    .replace(CONTROLS, " ")
    .trim()
    .replace(INLINE_MARKUP, "\\$&")
    .replace(BEFORE_BLOCK_MARKUP, "\\")
    .replace(TAG_START, `$&${ZERO_WIDTH_SPACE}`);
}

/** Untrusted text as inline code, on one line. */
export function code(text: string): string {
  return `\`${text.replace(CONTROLS, " ").replaceAll("`", "ˋ").trim() || ZERO_WIDTH_SPACE}\``;
}
