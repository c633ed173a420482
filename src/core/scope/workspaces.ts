import { join } from "node:path";
import type { Config } from "../../config/schema.ts";
import { Versions } from "../../lib/versions/versions.ts";
import type { Scope } from "./scope.ts";

/** Whoever may use one of these tools has access to the workspace. */
export const FILE_TOOLS = { read: "read", send: "send_file" };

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
    const home = join(this.#dataDir, "workspaces", workspace);
    const folders = this.#own.get(workspace) ?? foldersIn(home, join(home, "work"));
    this.#own.set(workspace, folders);
    return folders;
  }

  /** Those that this process has used. */
  get open(): WorkFolders[] {
    return [this.team, ...this.#own.values()];
  }
}

function foldersIn(home: string, workDir: string): WorkFolders {
  return { workDir, tmpDir: join(home, "shell", "tmp"), versions: new Versions(join(home, "versions"), workDir) };
}
