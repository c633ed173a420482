import { type Context, type Handler, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { z } from "zod";
import type { FileToSend } from "../../../core/outbox/outbox.ts";
import { avatarFor } from "../../../lib/avatar.ts";
import { LARGEST_FILE, MB } from "../../../lib/contents/limits.ts";
import { LEVELS } from "../../../lib/levels.ts";
import { chatWith, press, write } from "./chat.ts";
import { conversationList, conversationView } from "./conversations.ts";
import { download, fileView, readDownload } from "./files.ts";
import { libraryView } from "./library.ts";
import { createMember, memberOf, memberView, updateMember } from "./members.ts";
import { chatFile, receivedFile } from "./message-files.ts";
import { stopJob, teamView } from "./team.ts";
import { turnView } from "./turn.ts";
import { unanswered } from "./unanswered.ts";
import { usageView } from "./usage.ts";
import { type Parts, placeOf, Viewer } from "./viewer.ts";
import type { Choices, Hits, ReplyView, Session } from "./views.ts";

const MOST_HITS = 40;
const SENDS_REMEMBERED = 200;

const id = z.coerce.number().int().positive();
const fields = z.record(z.string(), z.string());
const written = z.object({
  key: z.string().max(64),
  text: z.string().trim().max(100_000, "A message has at most 100,000 characters. Attach the text as a file."),
  files: z.array(z.file()).max(10, "A message has at most 10 files."),
});

export function apiRoutes(parts: Parts): Hono {
  const { core, commands, hooks } = parts;
  const { config, team, archive, secrets } = core;
  const api = new Hono();
  const query = (c: Context, name: string): string => c.req.query(name) ?? "";
  const viewerNow = async (): Promise<Viewer> => new Viewer(parts, await parts.owner());
  const before = (c: Context): number | undefined => id.optional().parse(c.req.query("before"));

  /** Every answer but a file leaves through here, where secrets are masked. */
  function json(work: (viewer: Viewer, c: Context) => unknown): Handler {
    const masking = (_: string, value: unknown): unknown => (typeof value === "string" ? secrets.redact(value) : value);
    return async (c) =>
      c.body(JSON.stringify((await work(await viewerNow(), c)) ?? {}, masking), 200, {
        "content-type": "application/json",
      });
  }

  /** A message that is sent again, because the answer was lost, counts once. */
  const sends = new Map<string, Promise<ReplyView>>();
  async function send(viewer: Viewer, c: Context): Promise<ReplyView> {
    const form = await c.req.formData();
    const { key, text, files } = written.parse({ ...Object.fromEntries(form), files: form.getAll("files") });
    // A form sends each line break as CRLF.
    const sent =
      sends.get(key) ?? write(viewer, query(c, "name"), parts.ids.next(), text.replaceAll("\r\n", "\n"), files);
    sends.set(key, sent);
    sent.catch(() => sends.delete(key));
    for (const old of [...sends.keys()].slice(0, -SENDS_REMEMBERED)) sends.delete(old);
    return sent;
  }

  const reads: Record<string, Parameters<typeof json>[0]> = {
    session: (): Session => ({
      scripted: parts.scripted,
      commands: commands.all.map(({ name, description }) => ({ name, description })),
    }),
    team: teamView,
    members: async () => (await team.everyone()).map((member) => memberOf(core, member)),
    member: (_, c) => memberView(core, query(c, "name")),
    choices: async (): Promise<Choices> => ({
      models: ["default", ...(await core.tuner.choices())],
      levels: ["auto", ...LEVELS, "provider"],
      skills: core.skills.survey().skills.map(({ name }) => name),
    }),
    conversations: conversationList,
    conversation: async (viewer, c) => conversationView(core, await viewer.conversation(query(c, "id")), before(c)),
    chat: async (_, c) => conversationView(core, await chatWith(core, query(c, "name")), before(c)),
    turn: (viewer, c) => turnView(viewer, id.parse(query(c, "id"))),
    async search(viewer, c): Promise<Hits> {
      const hits = await hooks.search(query(c, "q").slice(0, 1000), MOST_HITS, (each) => viewer.mayRead(each));
      return hits.map(({ conversation, turn, speaker, at, excerpt }) => ({
        place: placeOf(conversation),
        turn,
        speaker,
        at,
        excerpt,
      }));
    },
    usage: (_, c) => usageView(core, id.max(366).parse(query(c, "days"))),
    library: (viewer, c) => libraryView(viewer, query(c, "tab")),
    files: (_, c) => fileView(core, query(c, "path")),
    checks: () => parts.checks(),
    unanswered,
  };
  const files: Record<string, (viewer: Viewer, c: Context) => Promise<FileToSend>> = {
    download: (_, c) => readDownload(config.workDir, query(c, "path")),
    "chat-file": (viewer, c) => chatFile(viewer, query(c, "conversation"), query(c, "file")),
    "received-file": (viewer, c) =>
      receivedFile(viewer, id.parse(query(c, "turn")), query(c, "message"), Number(query(c, "index"))),
  };
  const actions: Record<string, (viewer: Viewer, body: unknown) => unknown> = {
    press(viewer, body) {
      const { button, conversation } = z
        .object({ button: z.string(), conversation: z.string().optional() })
        .parse(body);
      return press(viewer, button, conversation);
    },
    "stop-job": (viewer, body) => stopJob(viewer, z.object({ id: z.string() }).parse(body).id),
    create(_, body) {
      const given = z.object({ kind: z.enum(["agent", "group"]), fields }).parse(body);
      return createMember(core, given.kind, given.fields);
    },
    update(_, body) {
      const { name, changes, seen } = z.object({ name: z.string(), changes: fields, seen: fields }).parse(body);
      return updateMember(core, name, changes, seen);
    },
    async archive({ owner }, body) {
      const { name, archived } = z.object({ name: z.string(), archived: z.boolean() }).parse(body);
      return { text: `Done: ${await (archived ? archive.put(name, owner.name) : archive.bringBack(name))}.` };
    },
  };

  const tooLarge = `A message and its files may have ${LARGEST_FILE / MB} MB. Send fewer or smaller files.`;
  api.use(bodyLimit({ maxSize: LARGEST_FILE + MB, onError: (c) => c.json({ error: tooLarge }, 413) }));
  for (const [name, read] of Object.entries(reads)) api.get(`/${name}`, json(read));
  for (const [name, act] of Object.entries(actions))
    api.post(
      `/${name}`,
      json(async (viewer, c) => act(viewer, await c.req.json())),
    );
  api.post("/chat", json(send));
  for (const [name, find] of Object.entries(files))
    api.get(`/${name}`, async (c) => download(c, core, await find(await viewerNow(), c)));
  api.get("/face", (c) => {
    const png = Buffer.from(avatarFor(query(c, "name")).split(",")[1] ?? "", "base64");
    return c.body(png, 200, { "content-type": "image/png", "cache-control": "private, max-age=604800" });
  });
  return api;
}
