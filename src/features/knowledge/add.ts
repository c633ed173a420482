// What knowledge_add does: it puts a file in a collection's own folder, from where it is read like any other.
import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdtempDisposable, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { announceChange, authorOf } from "../../core/changes.ts";
import type { Core } from "../../core/core.ts";
import { attachmentPath } from "../../core/inbox/attachments.ts";
import type { Input } from "../../core/inbox/input.ts";
import { receivedPath } from "../../core/scope/workspaces.ts";
import type { Call } from "../../core/tool.ts";
import { workspaceFor } from "../../core/workspace-access.ts";
import { reaches } from "../../lib/access.ts";
import { LARGEST_FILE } from "../../lib/contents/limits.ts";
import { writeWhole } from "../../lib/files/write-whole.ts";
import { explain } from "../../lib/problem.ts";
import { cut } from "../../lib/text/words.ts";
import { SECOND } from "../../lib/time.ts";
import { collectionNamed, collectionsOf, FROM_THE_WEB, isSame } from "./collections.ts";
import { digestOf, textIn } from "./reading.ts";

type Parts = Core<"chat" | "workspace" | "team">;

interface Addition {
  /** Within the collection. */
  path: string;
  bytes: Uint8Array;
  /** Where it is from, in words. */
  origin: string;
}

const PATIENCE = 8 * SECOND;

/** `wake` has the folders listed at once. */
export async function add(
  core: Parts,
  args: { collection: string; source: string },
  call: Call,
  wake: () => void,
): Promise<string> {
  const { config, outbox, workspaces } = core;
  const existing = collectionsOf(config).find(({ name }) => isSame(name, args.collection));
  const { name, folder, tier } = existing ?? collectionNamed(config, args.collection);
  if (!reaches(call.person.tier, tier)) throw new Error(`Refused: only the ${tier} tier may add to ${name}.`);
  const { path, bytes, origin } = await additionFrom(core, args.source, call);
  await requireText(path, bytes, call.signal);

  const location = join(folder, path);
  // A file may have been kept as it is by one person, and as its text by another.
  const twin = /\.\w+\.md$/.test(path) ? location.slice(0, -".md".length) : `${location}.md`;
  const replaces = existsSync(location) || existsSync(twin);
  const { versions } = workspaces.of(call.turn.conversation.scope);
  await versions.replacing(authorOf(call), location, () => writeWhole(location, bytes), { bytes: bytes.length });
  if (existsSync(twin)) await versions.replacing(authorOf(call), twin, () => rm(twin));
  wake();
  const isIndexed = await untilIndexed(core, { collection: name, path, digest: digestOf(bytes) }, call.signal);
  return call.commit(async () => {
    const what = reaches("member", tier) ? `${name}/${path}` : "a document";
    await announceChange(outbox, call, `${replaces ? "replaced" : "added"} ${what} in the knowledge base`);
    const namesakes = core.store.db.selectFrom("documents").select("path").where("collection", "=", name);
    const others = (await namesakes.where("path", "!=", path).execute()).filter(
      (each) => nameOf(each.path) === nameOf(path),
    );
    return [
      `${replaces ? "Replaced the earlier" : "Added"} ${JSON.stringify(`${name}/${path}`)}, from ${origin}.`,
      others.length > 0 && `${JSON.stringify(`${name}/${others[0]?.path}`)} has the same name, and is still there.`,
      !existing && `The collection ${name} is new.`,
      `Everyone of the ${tier} tier or above can find it${isIndexed ? " now" : " once it has been read, in the background"}.`,
    ]
      .filter(Boolean)
      .join(" ");
  });
}

/** A listing numbers a file under `paths` whose name is taken. */
function nameOf(path: string): string {
  return basename(path).replace(/^\d+-/, "");
}

/** A file that came with this turn goes before one of that name in the workspace, and that before an older attachment. */
async function additionFrom(core: Parts, source: string, call: Call): Promise<Addition> {
  if (/^https?:\/\//i.test(source)) return fromLink(core, source, call);
  const attached = await fromAttachment(core, source, call, [...call.turn.inputs, ...call.turn.steering].reverse());
  if (attached) return attached;
  try {
    const bytes = await (await workspaceFor(core, call)).bytes(source, LARGEST_FILE);
    return { path: fileName(basename(source)), bytes, origin: "the workspace" };
  } catch (cause) {
    const earlier = await fromAttachment(core, source, call, await core.inbox.recent(call.turn.conversation.id));
    if (earlier) return earlier;
    const why = explain(cause).replace(/\.?$/, ".");
    const known = "Give the name of a file attached here, a workspace path, or a link that starts with https://.";
    throw new Error(`Nothing was added. No file "${cut(source, 100)}" was attached here, and ${why} ${known}`, {
      cause,
    });
  }
}

/** The same page gets the same name, so adding it again renews it. */
async function fromLink({ web, secrets, calendar, clock }: Parts, link: string, call: Call): Promise<Addition> {
  const { url, text } = await web.read(link, call);
  const { host, pathname } = new URL(url);
  const words = `${host}${pathname}`
    .replace(/[^a-z\d.]+/gi, "-")
    .slice(0, 80)
    .replace(/-$/, "");
  const path = `${FROM_THE_WEB}/${words}-${hash("sha256", url).slice(0, 6)}.md`;
  return {
    path,
    bytes: Buffer.from(secrets.redact(`From ${url}, on ${calendar.day(clock())}.\n\n${text}\n`)),
    origin: "the web",
  };
}

/** The original if the workspace has it, and otherwise its text. */
async function fromAttachment(
  core: Parts,
  source: string,
  call: Call,
  inputs: Partial<Input>[],
): Promise<Addition | undefined> {
  const { conversation } = call.turn;
  const origin = "the attachment";
  const isMeant = (text?: string): boolean => text !== undefined && isSame(text, source);
  const found = inputs
    .flatMap(({ enclosures = [] }) => enclosures)
    .find(({ kind, label, file, kept }) => kind === "file" && [label, file, kept?.id].some(isMeant));
  if (!found) {
    const notes = inputs.flatMap(({ enclosures = [] }) =>
      enclosures.filter(({ kind, label }) => kind === "note" && isMeant(label)),
    );
    const isPicture = inputs.some(({ images = [] }) => images.some(({ name }) => isMeant(name)));
    if (isPicture || notes[0])
      throw new Error(`Nothing was added. ${isPicture ? "It is a picture, with no text to search." : notes[0]?.text}`);
    return undefined;
  }
  const { label, file, kept, text } = found;
  const original = async (id: string): Promise<Buffer> =>
    (await workspaceFor(core, call)).bytes(receivedPath(id, label), LARGEST_FILE);
  const bytes = file ? await original(file).catch(() => undefined) : undefined;
  if (bytes) return { path: fileName(label), bytes, origin };
  const whole = kept
    ? await readFile(join(core.config.dataDir, `${attachmentPath(conversation.id, kept.id)}.txt`))
    : Buffer.from(text);
  return { path: fileName(/\.(md|txt|[ct]sv)$/i.test(label) ? label : `${label}.md`), bytes: whole, origin };
}

/** One that a listing does not pass over as hidden. */
function fileName(name: string): string {
  return name.replace(/[/\\\p{C}]|^[.~]|~$/gu, "_").replace(/\.(tmp|swp|part|crdownload)$/i, "$&.txt");
}

async function requireText(path: string, bytes: Uint8Array, signal: AbortSignal): Promise<void> {
  await using folder = await mkdtempDisposable(join(tmpdir(), "roundtable-file-"));
  await writeFile(join(folder.path, "file"), bytes);
  await textIn(join(folder.path, "file"), path, signal).catch((cause: unknown) => {
    throw new Error(`${path} was not added, because ${explain(cause)}.`, { cause });
  });
}

/** Another process may be the one that reads it. */
async function untilIndexed(
  { store }: Parts,
  row: { collection: string; path: string; digest: string },
  signal: AbortSignal,
): Promise<boolean> {
  for (const until = performance.now() + PATIENCE; performance.now() < until; await sleep(50, undefined, { signal })) {
    if (
      await store.db
        .selectFrom("documents")
        .select("id")
        .where((each) => each.and(row))
        .executeTakeFirst()
    )
      return true;
  }
  return false;
}
