import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { changeFile } from "../../core/changes.ts";
import type { Core } from "../../core/core.ts";
import type { Call } from "../../core/tool.ts";
import { workspaceFor } from "../../core/workspace-access.ts";
import { contentsOfBytes } from "../../lib/contents/contents.ts";
import { Workspace } from "../../lib/files/confined.ts";
import { explain } from "../../lib/problem.ts";
import type { McpFile } from "../../pi/mcp-result.ts";
import type { ImageFile } from "../../pi/tools.ts";
import { fileName } from "./file-names.ts";

const MOST_IMAGES = 8;

/** Saves a result's files, and reads them as attached ones are. What fails is named, and the call still counts. */
export async function receiveFiles(
  core: Core<"chat" | "workspace" | "team">,
  call: Call,
  files: McpFile[],
): Promise<{ lines: string[]; images: ImageFile[] }> {
  const { workspaces, secrets, attachments } = core;
  const scope = call.turn.conversation.id;
  const named = new Map<string, Buffer>();
  for (const file of files) {
    // A command in the workspace must not find the server's keys there.
    const bytes = isUtf8(file.bytes) ? Buffer.from(secrets.redact(file.bytes.toString())) : file.bytes;
    named.set(fileName({ ...file, name: secrets.redact(file.name) }, [...named.keys()]), bytes);
  }
  const folder = await folderFor(named, workspaces.of(call.turn.conversation.scope).workDir, String(call.turn.id));
  const texts: string[] = [];
  const notes: string[] = [];
  const images: ImageFile[] = [];
  for (const [name, bytes] of named) {
    const saved = await save(core, call, `${folder}/${name}`, bytes);
    try {
      const contents = await contentsOfBytes(name, bytes, { signal: call.signal, scope });
      if (contents.kind === "audio") throw new Error("it is audio");
      if (contents.kind === "text") texts.push(`[The text of ${name}:]\n${contents.text}`);
      else if (images.length < MOST_IMAGES) images.push(await attachments.keepImage(scope, name, contents));
      else throw new Error(`only the first ${MOST_IMAGES} images are`);
      notes.push(`[${saved}]`);
    } catch (error) {
      call.signal.throwIfAborted();
      notes.push(`[${saved}. It is not shown, because ${explain(error)}.]`);
    }
  }
  // A long result is cut in the middle, so the paths go last.
  return { lines: [...texts, ...notes], images };
}

/** The same files get the same folder within a turn, so that a repeat is seen as one. No file takes the place of another. */
async function folderFor(files: Map<string, Buffer>, workDir: string, seed: string): Promise<string> {
  const hash = createHash("sha256").update(seed);
  for (const [name, bytes] of files) hash.update(name).update(bytes);
  const folder = `mcp/${hash.digest("hex").slice(0, 8)}`;
  for (const [name, bytes] of files) {
    const path = `${folder}/${name}`;
    if (!existsSync(join(workDir, path))) continue;
    const there = await new Workspace(workDir).bytes(path, bytes.length).catch(() => undefined);
    if (!there?.equals(bytes)) return folderFor(files, workDir, folder);
  }
  return folder;
}

/** Says what became of the file. */
async function save(core: Core<"workspace" | "team">, call: Call, path: string, bytes: Buffer): Promise<string> {
  try {
    const workspace = await workspaceFor(core, call);
    await changeFile(core, call, path, () => workspace.write(path, bytes));
    return `Saved in the workspace as ${path}`;
  } catch (error) {
    return `${basename(path)} was not saved, because ${explain(error)}`;
  }
}
