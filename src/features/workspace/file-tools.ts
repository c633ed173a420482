import { isUtf8 } from "node:buffer";
import { basename, parse } from "node:path";
import { z } from "zod";
import { changeFile } from "../../core/changes.ts";
import type { Core } from "../../core/core.ts";
import { type Call, type TurnTool, turnTool } from "../../core/feature.ts";
import type { FileToSend } from "../../core/outbox/outbox.ts";
import type { Contents } from "../../lib/contents/formats/format.ts";
import type { Reading } from "../../lib/contents/helpers.ts";
import { LARGEST_FILE } from "../../lib/contents/limits.ts";
import { Workspace } from "../../lib/files/confined.ts";
import { page } from "../../lib/files/pages.ts";
import { explain } from "../../lib/problem.ts";
import { plain } from "../../lib/text/fence.ts";
import { small } from "../../lib/text/words.ts";

/** What Discord lets a bot upload. */
const LARGEST_UPLOAD = 10 * 2 ** 20;

const officeFormat = z.enum(["docx", "xlsx"]);

export function fileTools(core: Core): TurnTool[] {
  const { config, secrets, outbox, attachments } = core;
  const workspace = new Workspace(config.workDir);
  const path = z.string();

  async function toSend(path: string, as: z.output<typeof officeFormat> | undefined, call: Call): Promise<FileToSend> {
    const bytes = await workspace.bytes(path, LARGEST_UPLOAD);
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
      name: "read",
      description: "Read a workspace file: text, Office, PDF, zip or image. offset and limit count lines.",
      parameters: z.object({ path, offset: z.number().min(1).optional(), limit: z.number().min(1).optional() }),
      everyday: true,
      step: ({ path }) => ["Reading", path],
      async run({ path, ...range }, call) {
        const contents = await contentsIn(path, await workspace.bytes(path, LARGEST_FILE), call);
        if (contents.kind === "text") return page(secrets.redact(contents.text), { ...range, room: call.room });
        if (contents.kind === "audio") throw new Error(`${path} is audio, which is transcribed only in a message.`);
        const image = await attachments.keepImage(call.turn.conversation.id, path, contents);
        return { text: `The image ${path}:`, images: [image] };
      },
    }),
    turnTool({
      name: "write",
      description: "Create or replace a file in the workspace.",
      parameters: z.object({ path, content: z.string() }),
      everyday: true,
      step: ({ path }) => ["Writing", path],
      run: ({ path, content }, call) =>
        changeFile(core, call, path, () => workspace.write(path, content)).then(() => `Wrote ${path}.`),
    }),
    turnTool({
      name: "edit",
      description: "Replace text in a workspace file. oldText must occur exactly once.",
      parameters: z.object({ path, oldText: z.string(), newText: z.string() }),
      everyday: true,
      step: ({ path }) => ["Editing", path],
      run: ({ path, oldText, newText }, call) =>
        changeFile(core, call, path, () => workspace.edit(path, oldText, newText)).then(() => `Edited ${path}.`),
    }),
    turnTool({
      name: "send_file",
      description: "Post a workspace file here. `as` turns Markdown into docx, CSV into xlsx.",
      parameters: z.object({ path, as: officeFormat.optional() }),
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
