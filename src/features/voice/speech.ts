/** How Whisper writes what is not speech: [BLANK_AUDIO], (wind blowing), *coughs* and ♪. */
const MARK = /\[[^[\]]*\]|\([^()]*\)|（[^（）]*）|【[^【】]*】|\*+[^*]*\*+/g;
/** Among words, round brackets may be the speaker's own, and [inaudible] shows that some words are missing. */
const MARK_AMONG_WORDS = /(?<!\S)\[(?! ?inaudible)[\p{L}_ -]{3,}\]/giu;

/** A transcript without its marks for silence and noise. Each of its lines is a stretch of the recording. */
export function speechIn(transcript: string): string {
  const spoken = transcript.split("\n").filter((line) => /[\p{L}\p{N}]/u.test(line.replace(MARK, "")));
  return spoken.join("\n").replace(MARK_AMONG_WORDS, "").trim();
}
