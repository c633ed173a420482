// A bare yes and no in Discord's languages, other than English. A word that is another kind of reply in a second one is
// left to the judge: "tak" is also "thanks", "так" is "well", "igen" is "again", "ya" is "enough", "ne" is "what" and
// "nu" is "now". Those languages have a longer phrase here.

const YES = wordsOf(`
  ja, ja tak, ja takk, ja tack, ja bitte, ja graag, oui, si, sí, sì, sim, da, да, ano, evet, kyllä, taip, iya, vâng,
  đồng ý, ναι, tak proszę, oczywiście, так будь ласка, авжеж, igen kérem, persze, हाँ, हां, जी हाँ, जी हां, ใช่, ใช่ครับ,
  ใช่ค่ะ, 是, 是的, 好的, はい, 네, 예`);

const NO = wordsOf(`
  nein, nee, nej, nei, non, não, nao, nie, nem, ei, hayır, hayir, tidak, không, όχι, οχι, нет, не, ні, nu mulțumesc,
  ne hvala, ne děkuji, ne ačiū, नहीं, ไม่, ไม่ใช่, 不, 不是, 不要, 不行, いいえ, 아니요, 아니오, 아니`);

/** Takes lower-case text. Only the one word counts: with anything else, or a question mark, it says nothing. */
export function readBareWord(text: string): "yes" | "no" | undefined {
  const word = text
    .normalize("NFC")
    .replace(/^¡|(?:[.。।]|[!！]+)$/g, "")
    .replace(", ", " ");
  if (YES.has(word)) return "yes";
  return NO.has(word) ? "no" : undefined;
}

function wordsOf(list: string): Set<string> {
  return new Set(list.trim().split(/,\s+/));
}
