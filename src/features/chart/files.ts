import type { Core } from "../../core/core.ts";
import type { Call } from "../../core/tool.ts";
import { workspaceFor } from "../../core/workspace-access.ts";
import { contentsOfBytes, make } from "../../lib/contents/contents.ts";
import type { Reading } from "../../lib/contents/helpers.ts";
import { LARGEST_FILE } from "../../lib/contents/limits.ts";
import { isWorkbook, type Spec, sourcesOf, splitUrl } from "../../lib/contents/products/chart-spec.ts";
import { explain } from "../../lib/problem.ts";

type Services = Core<"chat" | "workspace" | "team">;

const INLINE = 'put the rows in the spec, as "data": {"values": [...]}';

/** The text of each file that the spec names, by its path and with secrets masked. */
export async function dataFiles(
  core: Services,
  call: Call,
  spec: Spec,
  reading: Reading,
): Promise<Map<string, Uint8Array>> {
  const files = new Map<string, Uint8Array>();
  for (const { url } of sourcesOf(spec)) {
    if (typeof url !== "string") continue;
    if (/^([a-z][\w+.-]+:|\/\/)/i.test(url))
      throw new Error(`a chart loads nothing from a web address; give the path of a workspace file, or ${INLINE}`);
    const { path } = splitUrl(url);
    if (files.has(path)) continue;
    const bytes = await (await workspaceFor(core, call, `give no path, and ${INLINE}`)).bytes(path, LARGEST_FILE);
    const text = await textOf(path, bytes, reading).catch((cause: unknown) => {
      throw new Error(`${path} was not read: ${explain(cause)}`, { cause });
    });
    files.set(path, Buffer.from(core.secrets.redact(text)));
  }
  return files;
}

async function textOf(path: string, bytes: Buffer, reading: Reading): Promise<string> {
  if (isWorkbook(path)) return new TextDecoder().decode((await make("cells", bytes, reading)).bytes);
  const contents = await contentsOfBytes(path, bytes, reading);
  if (contents.kind === "text") return contents.text;
  throw new Error("it holds no rows; name a CSV, TSV, JSON or spreadsheet file");
}
