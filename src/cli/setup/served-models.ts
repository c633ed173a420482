import { explain, type Problem } from "../../lib/problem.ts";
import { count } from "../../lib/text/words.ts";
import { askForOffer } from "../../pi/endpoints/offer.ts";
import type { Server } from "../../pi/endpoints/server.ts";
import { howToRaise, SMALLEST_WINDOW, tooSmall } from "../../pi/endpoints/too-small.ts";
import { log } from "./prompts.ts";

/**
 * The entries for models.json, with what the server says of each model. One whose window is too small is left out,
 * or refused if it was `named` or nothing else is left.
 */
export async function describeModels(server: Server, ids: string[], named: string[]): Promise<{ id: string }[]> {
  const entries: { id: string; contextWindow?: number }[] = [];
  const leftOut: Problem[] = [];
  for (const id of ids) {
    const isChosen = named.includes(id) || ids.length === 1;
    const offer = await askForOffer(server, id, { mayLoad: isChosen }).catch(() => undefined);
    if (offer && offer.window < SMALLEST_WINDOW) {
      const problem = tooSmall(id, offer.window, howToRaise(offer));
      if (isChosen) throw problem;
      leftOut.push(problem);
      continue;
    }
    entries.push({ id, contextWindow: offer?.window, ...offer?.thinking });
    if (!offer) continue;
    const copy = offer.copy ? `, through the copy ${offer.copy}, which shares its weights` : "";
    log.info(`${offer.server} gives ${id} a window of ${count(offer.window, "token")}${copy}.`);
  }
  if (entries.length === 0) throw leftOut[0];
  for (const problem of leftOut) log.warn(`Left out: ${explain(problem)}`);
  return entries;
}
