// What a row of the `history` table holds, whoever writes it.
import { termLine } from "../../lib/text/search.ts";

/** The terms of a row whose turn is undone. Those of any other have spaces, at least. */
export const HIDDEN = "";
/** Few, since SQLite keeps a prepared statement for each number of rows. */
export const ROWS_AT_ONCE = 25;

/** A message is found by its words and by its speaker's names. A deleted one, which is blank, is found by nothing. */
export function termsFor(names: string, text: string): string {
  return termLine(text && `${names} ${text}`);
}

/** As both databases take it. */
export function storable(text: string): string {
  return text.replaceAll("\0", " ").toWellFormed();
}
