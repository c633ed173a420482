const BARE_LINK =
  /(?<![\w@./:-])(?:[a-z\d-]{1,63}\.){1,8}(?:[a-z]{2,24}|\d{1,3}(?=[:/]))(?![\w@-])(?::\d+)?(?:[/?]\S*)?/gi;

/** The form in which two spellings of one page compare equal. */
export function pageOf(written: string): string | undefined {
  const url = URL.parse(written.trim());
  if (!url || !/^https?:$/.test(url.protocol)) return undefined;
  url.hash = "";
  return url.href;
}

/** Leaves out what is no web address. */
export function pagesOf(written: string[]): string[] {
  return written.flatMap((each) => pageOf(each) ?? []);
}

/** Each page, and each link to a part of one as it is written: a page's scripts can read what follows the #. */
export function pagesAndPartsOf(written: string[]): string[] {
  const parts = written.flatMap((each) => (each.includes("#") && pageOf(each) ? new URL(each.trim()).href : []));
  return [...pagesOf(written), ...parts];
}

export function pagesAndPartsIn(text: string): string[] {
  return pagesAndPartsOf(readingsOf(text));
}

/** As `pagesAndPartsIn`, and for a link without a scheme, such as example.com/a, both that it could mean. */
export function linksWritten(text: string): string[] {
  const bare = text.match(BARE_LINK) ?? [];
  return [text, ...bare.map((link) => `https://${link} http://${link}`)].flatMap(pagesAndPartsIn);
}

/** The pages that a text links to. */
export function linksIn(text: string): string[] {
  return pagesOf(readingsOf(text));
}

/** Punctuation after a link may or may not be part of it, so both count. */
function readingsOf(text: string): string[] {
  const written = text.match(/https?:\/\/(?:(?!\]\()[^\s<>"`“”«»，。、）」])+/gi) ?? [];
  return written.flatMap((link) => {
    const trailing = /[.,;:!?'*_~|)\]]{1,8}$/.exec(link)?.[0].length ?? 0;
    return Array.from({ length: trailing + 1 }, (_, dropped) => link.slice(0, link.length - dropped));
  });
}

/** The links in an answer, but for those that only repeat what was asked. */
export function linksFound(text: string, asked: string): string[] {
  const echoes = linksIn(asked);
  return linksIn(text).filter((link) => !linksIn(link).some((reading) => echoes.includes(reading)));
}
