import { z } from "zod";
import { changeFile } from "../../core/changes.ts";
import type { Core } from "../../core/core.ts";
import { FILE_TOOLS } from "../../core/scope/workspaces.ts";
import { type TurnTool, turnTool } from "../../core/tool.ts";
import { LARGEST_FILE } from "../../lib/contents/limits.ts";
import type { Edit } from "../../lib/files/edits.ts";
import { page } from "../../lib/files/pages.ts";
import { seldom } from "../../lib/json-schema.ts";
import { contentsIn, path, workspaceOf } from "./file-access.ts";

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
  const { secrets, attachments } = core;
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
        const contents = await contentsIn(path, await workspaceOf(core, call).bytes(path, LARGEST_FILE), call);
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

function aliasesOf(others: Record<string, string[]>): Record<string, string> {
  return Object.fromEntries(Object.entries(others).flatMap(([name, list]) => list.map((alias) => [alias, name])));
}

function editsIn({ oldText, newText, replaceAll, edits = [] }: Partial<Edit> & { edits?: Edit[] }): Edit[] {
  const listed = edits.map((edit) => ({ replaceAll, ...edit }));
  if (listed.length > 0 && !oldText && !newText) return listed;
  if (oldText && newText !== undefined) return [{ oldText, newText, replaceAll }, ...listed];
  throw new Error('Nothing was changed: give both oldText and newText, or edits. A newText of "" deletes the text.');
}
