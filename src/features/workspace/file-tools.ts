import { z } from "zod";
import { changeFile } from "../../core/changes.ts";
import type { Core } from "../../core/core.ts";
import { FILE_TOOLS } from "../../core/scope/workspaces.ts";
import { type TurnTool, turnTool } from "../../core/tool.ts";
import type { Text } from "../../lib/contents/formats/format.ts";
import { LARGEST_FILE } from "../../lib/contents/limits.ts";
import type { Edit } from "../../lib/files/edits.ts";
import { page as linesOf } from "../../lib/files/pages.ts";
import { seldom } from "../../lib/json-schema.ts";
import { contentsIn, isPlainText, path, workspaceOf } from "./file-access.ts";

const line = z.number().min(1).optional();
/** Without a lower bound, which would lengthen every request. 0 counts as not given. */
const number = seldom(z.number().optional());
const DECODED = "[This is the decoded text. edit works on the file's source, which the shell can show.]";
const replaceAll = seldom(z.boolean().optional());

/** What other programs' file tools have taught models. Case and underscores do not count. */
const ALIASES = aliasesOf({
  path: ["file_path", "file", "file_name", "target_file", "absolute_path", "relative_path"],
  offset: ["start_line", "start_line_one_indexed", "line_start", "line_offset", "from_line"],
  end_line: ["end_line_one_indexed_inclusive", "line_end", "to_line"],
  limit: ["max_lines", "num_lines", "n_lines", "line_count"],
  page: ["page_number", "page_num"],
  content: ["contents", "text", "file_text", "file_content"],
  oldText: ["old_string", "old_str", "old", "old_content", "search", "find"],
  newText: ["new_string", "new_str", "new", "new_content", "replace", "replacement"],
  edits: ["replacements", "changes"],
});

export function fileTools(core: Core<"chat" | "workspace">): TurnTool[] {
  const { secrets, attachments } = core;
  return [
    turnTool({
      name: FILE_TOOLS.read,
      description: "Read any workspace file. offset and limit count lines.",
      parameters: z.object({ path, offset: line, limit: line, end_line: number, page: number, picture: number }),
      aliases: ALIASES,
      readOnly: true,
      everyday: true,
      effects: { counted: ["read", "file"] },
      step: ({ path }) => ["Reading", path],
      async run({ path, offset = 1, limit, end_line, page, picture }, call) {
        if (end_line && end_line < offset) throw new Error(`end_line ${end_line} comes before offset ${offset}.`);
        const range = { offset, limit: end_line ? Math.min(limit ?? Infinity, end_line - offset + 1) : limit };
        if (page && picture) throw new Error("Give either page or picture.");
        const bytes = await workspaceOf(core, call).bytes(path, LARGEST_FILE);
        const contents = await contentsIn(path, bytes, call, page || picture ? { page, picture } : undefined);
        if (contents.kind === "text") {
          const notes = notesOn(contents, path, bytes);
          const room = call.room - notes.join("\n").length;
          return [linesOf(secrets.redact(contents.text), { ...range, room }), ...notes].join("\n");
        }
        if (contents.kind === "audio") throw new Error(`${path} is audio, which is transcribed only in a message.`);
        const image = await attachments.keepImage(call.turn.conversation.id, path, contents);
        const what = page ? `Page ${page} of` : picture ? `Picture ${picture} of` : "The image";
        return { text: `${what} ${path}:`, images: [image] };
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
        await changeFile(
          core,
          call,
          path,
          () => workspaceOf(core, call)[append ? "append" : "write"](path, content),
          write,
        );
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
        await changeFile(core, call, path, () => workspaceOf(core, call).edit(path, edits));
        return `Edited ${path}.`;
      },
    }),
  ];
}

function notesOn({ text, caveat, pictures }: Text, path: string, bytes: Buffer): string[] {
  const orPage = text.startsWith("[Page 1]") ? ', or "page" for any page' : "";
  const notes = [
    caveat && `[${caveat}]`,
    pictures && `[To see a picture, read ${JSON.stringify({ path, picture: 1 })} with its number${orPage}.]`,
    isPlainText(bytes) && text !== bytes.toString() && DECODED,
  ];
  return notes.filter((note) => typeof note === "string");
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
