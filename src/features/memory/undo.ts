// An undo removes a memory as a call does, by naming the turn that removed it, so a redo can bring it back.
import type { Core } from "../../core/core.ts";
import type { Memories } from "./memories.ts";

/** Kinds of revisions. */
const REPEAT = "memory repeated";
const REMOVAL = "memory removal";

interface Removal {
  id: number;
  removedIn: number | null;
}

/** The running turn was told that this memory is there already, and relies on it as if it had added it. */
export function noteRepeat({ revisions }: Core<"turns">, id: number): Promise<void> {
  return revisions.record(REPEAT, () => ({ after: id }));
}

/** A memory stays for as long as any turn that asked for it does. Returns those that had to stay. */
export async function undoRemembering(
  core: Core<"turns">,
  memories: Memories,
  turn: number,
  undo: number,
): Promise<string[]> {
  const left: string[] = [];
  const repeated = await repeatsIn(core, turn);
  for (const { id, added_in, removed_in } of await memories.touchedIn(turn, repeated)) {
    if (removed_in !== null && removed_in !== turn) continue;
    const isWanted = (added_in !== turn && !repeated.includes(id)) || (await isWantedBesides(core, turn, id, added_in));
    if (isWanted && added_in === turn) left.push(`A later turn asked for it too, so spared: the memory #${id}`);
    if (isWanted === (removed_in === null)) continue;
    const [before, after] = [
      { id, removedIn: removed_in },
      { id, removedIn: isWanted ? null : undo },
    ];
    await core.revisions.record<Removal>(REMOVAL, () => ({ before, after }));
    await move(core, memories, before, after);
  }
  return left;
}

export async function redoRemembering(core: Core<"turns">, memories: Memories, undo: number): Promise<undefined> {
  for (const { before, after } of await core.revisions.of<Removal>(undo, REMOVAL)) {
    if (before && after) await move(core, memories, after, before);
  }
}

async function move({ sessions }: Core<"turns">, memories: Memories, from: Removal, to: Removal): Promise<void> {
  await memories.setRemoval(from.id, from.removedIn, to.removedIn);
  // Other conversations may have been shown it, and it may have been the team's.
  if (to.removedIn !== null) await sessions.forgetPrivateText();
}

async function isWantedBesides(
  core: Core<"turns">,
  turn: number,
  id: number,
  addedIn: number | null,
): Promise<boolean> {
  if (addedIn === null) return true;
  for (const other of [addedIn, ...(await core.revisions.turnsWith(REPEAT, addedIn))]) {
    const asked = other !== turn && (other === addedIn || (await repeatsIn(core, other)).includes(id));
    if (asked && !(await core.turns.get(other))?.trace?.undone) return true;
  }
  return false;
}

async function repeatsIn({ revisions }: Core<"turns">, turn: number): Promise<number[]> {
  return (await revisions.of<number>(turn, REPEAT)).flatMap(({ after }) => after ?? []);
}
