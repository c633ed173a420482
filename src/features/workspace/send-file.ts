import { basename, parse } from "node:path";
import { z } from "zod";
import type { Core } from "../../core/core.ts";
import type { FileToSend } from "../../core/outbox/outbox.ts";
import { FILE_TOOLS } from "../../core/scope/workspaces.ts";
import { type Call, type TurnTool, turnTool } from "../../core/tool.ts";
import { explain } from "../../lib/problem.ts";
import { plain } from "../../lib/text/fence.ts";
import { small } from "../../lib/text/words.ts";
import { contentsIn, isPlainText, path, readingFor, workspaceOf } from "./file-access.ts";

/** What Discord lets a bot upload. */
const LARGEST_UPLOAD = 10 * 2 ** 20;

const officeFormat = z.enum(["docx", "xlsx"]);

export function sendFileTool(core: Core<"chat" | "workspace">): TurnTool {
  const { secrets, outbox } = core;

  async function toSend(path: string, as: z.output<typeof officeFormat> | undefined, call: Call): Promise<FileToSend> {
    const bytes = await workspaceOf(core, call).bytes(path, LARGEST_UPLOAD);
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

  return turnTool({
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
  });
}
