import { isUtf8 } from "node:buffer";
import { basename, parse } from "node:path";
import { z } from "zod";
import { changeFile } from "../../core/changes.ts";
import type { Core } from "../../core/core.ts";
import type { FileToSend } from "../../core/outbox/outbox.ts";
import { FILE_TOOLS } from "../../core/scope/workspaces.ts";
import { type Call, type TurnTool, turnTool } from "../../core/tool.ts";
import type { Contents } from "../../lib/contents/formats/format.ts";
import type { Reading } from "../../lib/contents/helpers.ts";
import { LARGEST_FILE } from "../../lib/contents/limits.ts";
import { Workspace } from "../../lib/files/confined.ts";
import type { Edit } from "../../lib/files/edits.ts";
import { page } from "../../lib/files/pages.ts";
import { seldom } from "../../lib/json-schema.ts";
import { explain } from "../../lib/problem.ts";
import { plain } from "../../lib/text/fence.ts";
import { small } from "../../lib/text/words.ts";

/** What Discord lets a bot upload. */
const LARGEST_UPLOAD = 10 * 2 ** 20;

const officeFormat = z.enum(["docx", "xlsx"]);
// A list that is sent as JSON text must not become a file's name.
const path = z.string().refine((text) => !/^\[".*"\]$|^\{".*\}$/.test(text), "Give one path, as text");
const line = z.number().min(1).optional();
const replaceAll = seldom(z.boolean().optional());

/** What other programs' file tools have taught models. Case and underscores do not count. */
const ALIASES = aliasesOf({
  path: ["file_path", "file", "file_name", "target_file", "absolute_path", "relative_path"],
  offset: ["start_line", "start_line_one_indexed", "line_start", "line_offset", "from_line"],
  end_line: ["end_line_one_indexed_inclusive", "line_end", "to_line"],
  limit: ["max_lines", "num_lines", "n_lines", "line_count"],
  content: ["contents", "text", "file_text", "file_content"],
  oldText: ["old_string", "old_str", "old", "old_content", "search", "find"],
  newText: ["new_string", "new_str", "new", "new_content", "replace", "replacement"],
  edits: ["replacements", "changes"],
});

export function fileTools(core: Core<"chat" | "workspace">): TurnTool[] {
  const { workspaces, secrets, outbox, attachments } = core;
  const workspaceOf = ({ turn }: Call): Workspace =>
    new Workspace(workspaces.of(turn.conversation.scope).workDir, (text) => secrets.redact(text));

  async function toSend(path: string, as: z.output<typeof officeFormat> | undefined, call: Call): Promise<FileToSend> {
    const bytes = await workspaceOf(call).bytes(path, LARGEST_UPLOAD);
    const { name, ext } = parse(path);
    const named = officeFormat.safeParse(ext.slice(1).toLowerCase()).data;
    // Models write Markdown straight into report.docx, which Word could not open.
    const format = named && isPlainText(bytes) ? named : as;
    if (!format || (format === named && !isPlainText(bytes))) return { name: basename(path), bytes };
    const contents = await contentsIn(path, bytes, call);
    if (contents.kind !== "text") throw new Error(`${path} is not text. Write Markdown for docx, or CSV for xlsx.`);
    const { make } = await import("../../lib/contents/contents.ts");
    // Masked first, since a secret cannot be seen inside a zip.
    const made = await make(format, secrets.redact(contents.text), readingFor(call)).catch((cause: unknown) => {
      throw new Error(`${path} was not converted, because ${explain(cause)}.`, { cause });
    });
    return { name: `${name}.${format}`, bytes: made.bytes };
  }

  return [
    turnTool({
      name: FILE_TOOLS.read,
      description: "Read a workspace file: text, Office, PDF, zip or image. offset and limit count lines.",
      parameters: z.object({ path, offset: line, limit: line, end_line: seldom(line) }),
      aliases: ALIASES,
      readOnly: true,
      everyday: true,
      effects: { counted: ["read", "file"] },
      step: ({ path }) => ["Reading", path],
      async run({ path, offset = 1, limit, end_line }, call) {
        if (end_line && end_line < offset) throw new Error(`end_line ${end_line} comes before offset ${offset}.`);
        const range = { offset, limit: end_line ? Math.min(limit ?? Infinity, end_line - offset + 1) : limit };
        const contents = await contentsIn(path, await workspaceOf(call).bytes(path, LARGEST_FILE), call);
        if (contents.kind === "text") return page(secrets.redact(contents.text), { ...range, room: call.room });
        if (contents.kind === "audio") throw new Error(`${path} is audio, which is transcribed only in a message.`);
        const image = await attachments.keepImage(call.turn.conversation.id, path, contents);
        return { text: `The image ${path}:`, images: [image] };
      },
    }),
    turnTool({
      name: "write",
      description: "Create, replace or append to a workspace file.",
      parameters: z.object({ path, content: z.string(), append: z.boolean().optional() }),
      aliases: ALIASES,
      everyday: true,
      effects: { counted: false },
      step: ({ path }) => ["Writing", path],
      async run({ path, content, append }, call) {
        const write = { bytes: Buffer.byteLength(content), append };
        await changeFile(core, call, path, () => workspaceOf(call)[append ? "append" : "write"](path, content), write);
        return `${append ? "Appended to" : "Wrote"} ${path}.`;
      },
    }),
    turnTool({
      name: "edit",
      description: "Replace text in a workspace file. oldText must occur once.",
      parameters: z.object({
        path,
        oldText: z.string().optional(),
        newText: z.string().min(0).optional(),
        replaceAll,
        edits: seldom(z.array(z.object({ oldText: z.string(), newText: z.string(), replaceAll })).optional()),
      }),
      aliases: ALIASES,
      everyday: true,
      effects: { counted: false },
      step: ({ path }) => ["Editing", path],
      async run({ path, ...given }, call) {
        const edits = editsIn(given);
        await changeFile(core, call, path, () => workspaceOf(call).edit(path, edits));
        return `Edited ${path}.`;
      },
    }),
    turnTool({
      name: FILE_TOOLS.send,
      description: "Post a workspace file here. `as` turns Markdown into docx, CSV into xlsx.",
      parameters: z.object({ path, as: officeFormat.optional() }),
      aliases: { file_path: "path", file: "path", format: "as" },
      effects: { counted: ["sent", "file"], irreversible: "A file that was posted" },
      step: ({ path }) => ["Sending", path],
      async run({ path, as }, call) {
        const file = await toSend(path, as, call);
        const caption = path.replace(/[^/]*$/, () => file.name);
        const post = { speaker: call.agent, text: small(plain(secrets.redact(caption))), file };
        return call.commit(() => outbox.say(`file/${call.key}`, call.turn.conversation.id, post).then(() => "Sent."));
      },
    }),
  ];
}

function aliasesOf(others: Record<string, string[]>): Record<string, string> {
  return Object.fromEntries(Object.entries(others).flatMap(([name, list]) => list.map((alias) => [alias, name])));
}

function editsIn({ oldText, newText, replaceAll, edits = [] }: Partial<Edit> & { edits?: Edit[] }): Edit[] {
  const listed = edits.map((edit) => ({ replaceAll, ...edit }));
  if (listed.length > 0 && !oldText && !newText) return listed;
  if (oldText && newText !== undefined) return [{ oldText, newText, replaceAll }, ...listed];
  throw new Error('Nothing was changed: give both oldText and newText, or edits. A newText of "" deletes the text.');
}

function isPlainText(bytes: Buffer): boolean {
  return !bytes.includes(0) && isUtf8(bytes) && bytes.toString("latin1", 0, 5) !== "%PDF-";
}

function readingFor({ signal, turn }: Call): Reading {
  return { signal, scope: turn.conversation.id };
}

async function contentsIn(path: string, bytes: Buffer, call: Call): Promise<Contents> {
  if (isPlainText(bytes)) return { kind: "text", text: bytes.toString() };
  const { contentsOfBytes } = await import("../../lib/contents/contents.ts");
  return contentsOfBytes(path, bytes, readingFor(call)).catch((cause: unknown) => {
    throw new Error(`${path} was not read, because ${explain(cause)}.`, { cause });
  });
}
