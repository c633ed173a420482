import { globSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Config } from "../../config/schema.ts";
import { Versions } from "../../lib/versions/versions.ts";
import type { Scope } from "./scope.ts";

/** Whoever may use one of these tools has access to the workspace. */
export const FILE_TOOLS = { read: "read", send: "send_file" };

/** The workspace's folder for the files that the owner attaches. */
export const RECEIVED = "received";

export function receivedPath(id: string, name: string): string {
  return join(RECEIVED, id, name.replace(/[/\\\p{C}]|^\.+$/gu, "_"));
}

/** The folders that one scope's work happens in. */
export interface WorkFolders {
  workDir: string;
  /** What its commands know as /tmp. */
  tmpDir: string;
  versions: Versions;
}

/** The team's workspace, and those that scopes have to themselves. */
export class Workspaces {
  readonly team: WorkFolders;
  readonly #dataDir: string;
  readonly #own = new Map<string, WorkFolders>();

  constructor({ dataDir, workDir }: Config) {
    this.team = foldersIn(dataDir, workDir);
    this.#dataDir = dataDir;
  }

  /** The same object each time. */
  of({ workspace }: Scope): WorkFolders {
    if (workspace === undefined) return this.team;
    // Its versions and temporary files lie apart, since a backup leaves them out.
    const folders =
      this.#own.get(workspace) ??
      foldersIn(join(this.#dataDir, "scopes", workspace), join(this.#dataDir, "workspaces", workspace));
    this.#own.set(workspace, folders);
    return folders;
  }

  /** Deletes the temporary files and versions of a workspace that is gone. */
  async forget({ workspace }: Scope): Promise<void> {
    if (workspace) await rm(join(this.#dataDir, "scopes", workspace), { recursive: true, force: true });
    this.#own.delete(workspace ?? "");
  }

  /** The bot's own copy of a repository. */
  mirrorOf(repository: string): string {
    return join(this.#dataDir, "repositories", `${repository}.git`);
  }

  /** All of it that a checkout's commands may read. */
  objectsOf(repository: string): string {
    return join(this.mirrorOf(repository), "objects");
  }

  /** Also those that nobody has worked in since the start. */
  all(): WorkFolders[] {
    for (const workspace of globSync("*", { cwd: join(this.#dataDir, "scopes") })) this.of({ workspace });
    return [this.team, ...this.#own.values()];
  }
}

function foldersIn(home: string, workDir: string): WorkFolders {
  return { workDir, tmpDir: join(home, "shell", "tmp"), versions: new Versions(join(home, "versions"), workDir) };
}
