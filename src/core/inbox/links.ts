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

/** As `linksIn`, and for a link without a scheme, such as example.com/a, both that it could mean. */
export function linksWritten(text: string): string[] {
  const bare = text.match(BARE_LINK) ?? [];
  return [...linksIn(text), ...bare.flatMap((link) => linksIn(`https://${link} http://${link}`))];
}

/** The pages that a text links to. Punctuation after a link may or may not be part of it, so both count. */
export function linksIn(text: string): string[] {
  const written = text.match(/https?:\/\/(?:(?!\]\()[^\s<>"`“”«»，。、）」])+/gi) ?? [];
  const readings = written.flatMap((link) => {
    const trailing = /[.,;:!?'*_~|)\]]{1,8}$/.exec(link)?.[0].length ?? 0;
    return Array.from({ length: trailing + 1 }, (_, dropped) => link.slice(0, link.length - dropped));
  });
  return pagesOf(readings);
}

/** The links in an answer, but for those that only repeat what was asked. */
export function linksFound(text: string, asked: string): string[] {
  const echoes = linksIn(asked);
  return linksIn(text).filter((link) => !linksIn(link).some((reading) => echoes.includes(reading)));
}
