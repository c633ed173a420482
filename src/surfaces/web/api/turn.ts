import { relative } from "node:path";
import type { Core } from "../../../core/core.ts";
import { Journal } from "../../../core/records/journal.ts";
import { logOf } from "../../../core/records/turn.ts";
import { canBeUndone, type StoredTurn } from "../../../core/records/turns.ts";
import { realLocation } from "../../../lib/paths.ts";
import type { Entry } from "../../../lib/versions/change.ts";
import { readVersion } from "../../../lib/versions/read.ts";
import { type PastCall, replay } from "../../../pi/replay.ts";
import { conversationView } from "./conversations.ts";
import { LARGEST_TEXT, textOf } from "./files.ts";
import { placeOf, type Viewer } from "./viewer.ts";
import type { TurnView } from "./views.ts";

const PERSONAL = "Private to the person that it ran for.";
const MOST_DIFFS = 30;

export async function turnView(viewer: Viewer, id: number): Promise<TurnView> {
  const { core, hooks } = viewer.app;
  const { turn, conversation } = await viewer.turn(id);
  const { read, calls } = replay(await core.sessions.entriesOfTurn(conversation.id, id));
  const next = await core.turns.after(conversation.id, id);
  // With the next turn, so that the posts between the two are there.
  const { exchanges } = await conversationView(core, conversation, next && next + 1, next ? 2 : 1);
  const canUndo = canBeUndone(turn);
  return {
    place: placeOf(conversation),
    messages: exchanges.find((each) => each.turn?.id === id)?.messages ?? [],
    explanation: hooks.explain(turn),
    read,
    calls: await callsOf(viewer, turn, calls),
    changes: turn.endedAt === null ? [] : await changesOf(core, turn),
    canUndo,
    canRetry: canUndo && next === undefined,
  };
}

async function callsOf(viewer: Viewer, turn: StoredTurn, made: PastCall[]): Promise<TurnView["calls"]> {
  const { core } = viewer.app;
  // A reader begins with a person's id.
  const isOwn = (reader = turn.plan?.person.id ?? turn.person): boolean => viewer.isOwner(reader.split("/")[0] ?? "");
  const shown = (call: TurnView["calls"][number], isPrivate: boolean, reader?: string): typeof call =>
    isPrivate && !isOwn(reader) ? { name: call.name, args: "", result: PERSONAL } : call;
  // The bot makes approved calls itself, ahead of the model's, so only the journal has them.
  const keys = made.flatMap(({ details }) => details?.key ?? []);
  const outcomes = turn.plan?.card?.approved ? await new Journal(core.store).outcomesBesides(turn.id, keys) : [];
  const steps = turn.trace?.tools.slice(0, Math.max(0, turn.trace.tools.length - made.length)) ?? [];
  const approved = outcomes.slice(0, steps.length).map(({ text, failed, private: privateText }, index) =>
    shown(
      {
        name: steps[index]?.name ?? "",
        args: "As on the card that was approved.",
        result: privateText ?? text,
        failed,
      },
      privateText !== undefined,
    ),
  );
  const own = made.map(({ name, args, result, failed, reader, details, private: isPrivate }) =>
    shown(
      { name, args: JSON.stringify(args, null, 2), result: details?.private?.text ?? result, failed },
      isPrivate || details?.private !== undefined,
      details?.private?.reader ?? reader,
    ),
  );
  return [...approved, ...own];
}

async function changesOf({ versions, config }: Core, turn: StoredTurn): Promise<TurnView["changes"]> {
  const root = await realLocation(config.workDir);
  const side = async (path: string, entry?: Entry): Promise<string | undefined> => {
    if (entry === null) return "";
    const bytes = entry?.type === "file" && (await readVersion(versions.dir, entry.id, path, LARGEST_TEXT));
    return bytes ? textOf(bytes) : undefined;
  };
  const all = await versions.changesOf(logOf(turn));
  const files = all.filter(({ before, after, uncertain }) => !uncertain && (after ?? before)?.type !== "folder");
  return Promise.all(
    files.map(async ({ path, before, after }, index) => ({
      path: relative(root, path),
      verb: before === null ? "created" : after === null ? "deleted" : "changed",
      ...(index < MOST_DIFFS && { before: await side(path, before), after: await side(path, after) }),
    })),
  );
}
