// Screenshots and downloads, on their way into the workspace.
import { existsSync } from "node:fs";
import { join, parse } from "node:path";
import { changeFile } from "../../core/changes.ts";
import type { Core } from "../../core/core.ts";
import type { Call } from "../../core/tool.ts";
import { workspaceFor } from "../../core/workspace-access.ts";
import type { NamedFile } from "../../lib/browser/protocol.ts";
import { explain } from "../../lib/problem.ts";

type Parts = Core<"workspace" | "team">;

/** Gives a sentence for the model. Without a `path`, the file goes into `folder` and replaces nothing. */
export async function keep(
  core: Parts,
  call: Call,
  { name, bytes }: NamedFile,
  folder: string,
  path?: string,
): Promise<string> {
  try {
    const workspace = await workspaceFor(core, call);
    const target = path ?? freePath(core.workspaces.of(call.turn.conversation.scope).workDir, folder, name);
    await changeFile(core, call, target, () => workspace.write(target, bytes), { bytes: bytes.length });
    return `Saved as ${target} (${bytes.length} bytes).`;
  } catch (cause) {
    throw new Error(`The file was not saved: ${explain(cause).replace(/\.?$/, ".")}`, { cause });
  }
}

/** The site chose the name. */
function freePath(workDir: string, folder: string, given: string): string {
  const { name, ext } = parse(
    given
      .replace(/[^\p{L}\p{M}\p{N}._-]+/gu, "-")
      .replace(/^[.-]+/, "")
      .slice(-60) || "file",
  );
  for (let number = 1; ; number++) {
    const path = `${folder}/${name}${number > 1 ? `-${number}` : ""}${ext}`;
    if (!existsSync(join(workDir, path))) return path;
  }
}
