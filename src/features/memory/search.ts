import MiniSearch from "minisearch";

/** Scripts that are written without spaces between words. */
const UNSPACED = /([\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}\p{Script=Thai}ー]+)/u;

/** Words without case or accents. Unspaced text gives its characters and their pairs, which need no dictionary. */
export function termsOf(text: string): string[] {
  const folded = text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC")
    .toLowerCase()
    .replaceAll("ß", "ss");
  return folded.split(UNSPACED).flatMap((run, index) => {
    if (index % 2 === 0) return run.match(/[\p{L}\p{M}\p{N}]+|\p{Extended_Pictographic}/gu) ?? [];
    const characters = [...run];
    return [...characters, ...characters.slice(1).map((character, at) => characters[at] + character)];
  });
}

/** Best first, by BM25. Any one word is enough, and a longer word also matches by its start. */
export function search<Item extends { id: number; text: string }>(items: Item[], query: string): Item[] {
  const index = new MiniSearch<Item>({ fields: ["text"], tokenize: termsOf });
  index.addAll(items);
  const byId = new Map(items.map((item) => [item.id, item]));
  return index.search(query, { prefix: (term) => term.length >= 4 }).flatMap(({ id }) => byId.get(id) ?? []);
}
