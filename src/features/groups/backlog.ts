import { joinPassages, note, type Passage } from "../../core/inbox/envelope.ts";
import { count, takeWithin } from "../../lib/text/words.ts";

/** Characters for each token of the model's window: a backlog may fill about half of it. */
const ROOM_PER_TOKEN = 2;
/** About what an image takes of the window, in characters. */
const IMAGE_SIZE = 6000;

/** The newest remarks that fit a model's window, each of them whole, after a note on any that were left out. */
export function backlogOf(remarks: Passage[], contextWindow: number): Passage {
  const sizeOf = ({ text, images }: Passage): number => text.length + images.length * IMAGE_SIZE;
  const kept = takeWithin(remarks.toReversed(), contextWindow * ROOM_PER_TOKEN, sizeOf).reverse();
  const lost = remarks.length - kept.length;
  if (lost > 0) kept.unshift({ text: note(`${count(lost, "earlier remark")} did not fit your context.`), images: [] });
  return joinPassages(kept);
}
