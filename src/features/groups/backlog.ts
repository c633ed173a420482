import { joinPassages, note, type Passage } from "../../core/inbox/envelope.ts";
import { count } from "../../lib/text/words.ts";

/** Characters for each token of the model's window: a backlog may fill about half of it. */
const ROOM_PER_TOKEN = 2;
/** About what an image takes of the window, in characters. */
const IMAGE_SIZE = 6000;

/** The newest remarks that fit a model's window, each of them whole, after a note on any that were left out. */
export function backlogOf(remarks: Passage[], contextWindow: number): Passage {
  let room = contextWindow * ROOM_PER_TOKEN;
  const kept: Passage[] = [];
  for (const remark of remarks.toReversed()) {
    room -= remark.text.length + remark.images.length * IMAGE_SIZE;
    if (room < 0) break;
    kept.unshift(remark);
  }
  const lost = remarks.length - kept.length;
  if (lost > 0) kept.unshift({ text: note(`${count(lost, "earlier remark")} did not fit your context.`), images: [] });
  return joinPassages(kept);
}
