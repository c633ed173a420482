import { isUtf8 } from "node:buffer";
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { tierOfTool } from "../../config/tool-tiers.ts";
import { changeFile } from "../../core/changes.ts";
import type { Core } from "../../core/core.ts";
import type { Call } from "../../core/feature.ts";
import { reaches } from "../../lib/access.ts";
import { contentsOfBytes } from "../../lib/contents/contents.ts";
import { Workspace } from "../../lib/files/confined.ts";
import { explain } from "../../lib/problem.ts";
import type { ImageFile } from "../../pi/assignment.ts";
import type { McpFile } from "../../pi/mcp-result.ts";
import { fileName } from "./file-names.ts";

const MOST_IMAGES = 8;

/** Saves a result's files, and reads them as attached ones are. What fails is named, and the call still counts. */
export async function receiveFiles(
  core: Core,
  call: Call,
  files: McpFile[],
): Promise<{ lines: string[]; images: ImageFile[] }> {
  const { config, secrets, attachments } = core;
  const scope = call.turn.conversation.id;
  const folder = newFolder(config.workDir);
  const names: string[] = [];
  const texts: string[] = [];
  const notes: string[] = [];
  const images: ImageFile[] = [];
  for (const file of files) {
    const name = fileName({ ...file, name: secrets.redact(file.name) }, names);
    names.push(name);
    // A command in the workspace must not find the server's keys there.
    const bytes = isUtf8(file.bytes) ? Buffer.from(secrets.redact(file.bytes.toString())) : file.bytes;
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

/** Each result has its own, so that no file takes the place of another. */
function newFolder(workDir: string): string {
  const folder = `mcp/${crypto.randomUUID().slice(0, 8)}`;
  return existsSync(join(workDir, folder)) ? newFolder(workDir) : folder;
}

/** Says what became of the file. */
async function save(core: Core, call: Call, path: string, bytes: Buffer): Promise<string> {
  const { workDir, toolTiers } = core.config;
  try {
    const mayUseFiles = ["read", "send_file"].some((name) =>
      reaches(call.person.tier, tierOfTool({ name }, toolTiers)),
    );
    if (!mayUseFiles) throw new Error(`${call.person.name} has no access to the workspace`);
    await changeFile(core, call, path, () => new Workspace(workDir).write(path, bytes));
    return `Saved in the workspace as ${path}`;
  } catch (error) {
    return `${basename(path)} was not saved, because ${explain(error)}`;
  }
}
