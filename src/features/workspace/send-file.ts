import { basename, parse } from "node:path";
import { z } from "zod";
import type { Core } from "../../core/core.ts";
import type { FileToSend } from "../../core/outbox/outbox.ts";
import { FILE_TOOLS } from "../../core/scope/workspaces.ts";
import { type Call, type TurnTool, turnTool } from "../../core/tool.ts";
import type { Material, Product } from "../../lib/contents/products/product.ts";
import { explain } from "../../lib/problem.ts";
import { plain } from "../../lib/text/fence.ts";
import { small } from "../../lib/text/words.ts";
import { contentsIn, isPlainText, path, readingFor, workspaceOf } from "./file-access.ts";

/** What Discord lets a bot upload. */
const LARGEST_UPLOAD = 10 * 2 ** 20;

/** Other formats that hold more than their text. */
const DOCUMENT = /^\.(doc|ppt|xls|od[tps]|rtf|epub|eml|msg)$/i;

/** How a document's text marks what its readers would not see. */
const UNSEEN = /\[Hidden (row|column|slide|text)\b|^## Sheet: .* \(hidden\)$/m;

const reportFormat = z.enum(["docx", "pdf", "pptx", "xlsx"]);
type Format = z.output<typeof reportFormat>;

export function sendFileTool(core: Core<"chat" | "workspace">): TurnTool {
  const { secrets, outbox } = core;

  async function toSend(path: string, as: Format | undefined, call: Call): Promise<{ file: FileToSend; said: string }> {
    const bytes = await workspaceOf(core, call).bytes(path, LARGEST_UPLOAD);
    const { name, ext } = parse(path);
    const named = reportFormat.safeParse(ext.slice(1).toLowerCase()).data;
    // Models write Markdown straight into report.docx, which Word could not open.
    const isReal = named !== undefined && !isPlainText(bytes);
    const format = as ?? named;
    if (!format || (isReal && format === named)) return { file: { name: basename(path), bytes }, said: "Sent." };
    const contents = await contentsIn(path, bytes, call);
    if (contents.kind !== "text") throw new Error(`${path} is not text. Write Markdown, or CSV for xlsx.`);
    const isData = contents.data !== undefined || /^\.[ct]sv$/i.test(ext);
    // In a workbook, a unit or a note would turn a number into text.
    const text = (format === "xlsx" && contents.data) || contents.text;
    // Masked first, since a secret cannot be seen inside a zip.
    const made = await convert(path, format, { text: secrets.redact(text), isData }, call).catch((cause: unknown) => {
      throw new Error(`${path} was not converted, because ${explain(cause).replace(/\.$/, "")}.`, { cause });
    });
    const { resultOf } = await import("../../lib/contents/products/product.ts");
    const lost =
      isReal || DOCUMENT.test(ext) ? [`Only the text of ${path} was converted, not its pictures or layout.`] : [];
    const shown = UNSEEN.test(contents.text) ? [`What is hidden in ${path} is in plain view in the copy.`] : [];
    const said = resultOf("Sent.", {
      warnings: [...lost, ...(lost.length > 0 ? shown : []), ...(made.warnings ?? [])],
    });
    return { file: { name: `${name}.${format}`, bytes: made.bytes }, said };
  }

  async function convert(path: string, format: Format, material: Material, call: Call): Promise<Product> {
    const [{ make }, { pack }, { picturesOf }] = await Promise.all([
      import("../../lib/contents/contents.ts"),
      import("../../lib/contents/products/product.ts"),
      import("./report-pictures.ts"),
    ]);
    const means = { workspace: workspaceOf(core, call), secrets, reading: readingFor(call) };
    const files = format === "xlsx" || material.isData ? undefined : await picturesOf(material.text, path, means);
    const made = await make(format, pack({ ...material, files }), means.reading);
    if (made.bytes.length <= LARGEST_UPLOAD) return made;
    throw new Error(`it would be larger than the ${LARGEST_UPLOAD / 2 ** 20} MB that can be posted; send it in parts`);
  }

  return turnTool({
    name: FILE_TOOLS.send,
    description: "Post a workspace file. `as` converts Markdown with images, or CSV.",
    parameters: z.object({ path, as: reportFormat.optional() }),
    aliases: { file_path: "path", file: "path", format: "as" },
    effects: { counted: ["sent", "file"], irreversible: "A file that was posted" },
    step: ({ path }) => ["Sending", path],
    async run({ path, as }, call) {
      const { file, said } = await toSend(path, as, call);
      const caption = path.replace(/[^/]*$/, () => file.name);
      const post = { speaker: call.agent, text: small(plain(secrets.redact(caption))), file };
      return call.commit(() => outbox.say(`file/${call.key}`, call.turn.conversation.id, post).then(() => said));
    },
  });
}
