// Runs the bot's git commands on files that others can write. They run in the sandbox, and what they give is distrusted.
import { constants } from "node:fs";
import { type FileHandle, mkdir, open, unlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Problem } from "../problem.ts";
import { cutMiddle } from "../text/words.ts";
import type { Repository } from "./repository.ts";

/** Runs bash in the sandbox, in `workDir`, with the repository's `objects` readable. */
export type Run = (script: string) => Promise<{ text: string; failed: boolean }>;

export interface Folders {
  workDir: string;
  /** What the sandbox knows as its temporary folder. */
  tmpDir: string;
}

export interface Confinement extends Pick<Folders, "tmpDir"> {
  repository: Repository;
  run: Run;
}

export interface Script {
  text: string;
  /** Exported to it. */
  variables?: Record<string, string>;
  /** It finds this in the file `$io`. */
  input?: string;
  /** It ends with `send COMMIT BASE`, where the mirror has BASE. */
  sends?: boolean;
}

/** The time that one script may take. */
export const GIT_SECONDS = 600;
const MAX_ANSWER_BYTES = 10_000_000;

/**
 * `borrow` gives git a folder of its own, which shares only objects and refs with .git. So no setting, hook or lock in
 * there has any effect. `give_back` stores the outcome in .git, and MERGE_HEAD last, as the sign of a whole merge.
 */
const PRELUDE = `
own=$io.git
trap 'rm -rf "$own"' EXIT
export HOME=$own XDG_CONFIG_HOME=$own LC_ALL=C GIT_CONFIG_NOSYSTEM=1 GIT_CONFIG_GLOBAL=/dev/null GIT_NO_REPLACE_OBJECTS=1
export GIT_DEFAULT_HASH=sha1 GIT_DEFAULT_REF_FORMAT=files
git() { command git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c gc.auto=0 -c maintenance.auto=false "$@"; }
refuse() { printf '%s\\0%s' "$1" "$2" >"$io.out"; exit 1; }
borrow() {
  mkdir -p "$own/info"
  ln -s "$PWD/.git/objects" "$PWD/.git/refs" "$PWD/.git/packed-refs" "$own"
  for file in HEAD index MERGE_HEAD; do if [ -f .git/$file ]; then cp -p .git/$file "$own"; fi; done
  echo '* conflict-marker-size=7' >"$own/info/attributes"
  export GIT_DIR=$own GIT_WORK_TREE=$PWD
}
unlock() { find .git -name objects -prune -o -name '*.lock' -type f -exec rm -f {} +; }
give_back() {
  for file in index HEAD MERGE_MSG MERGE_HEAD; do
    if [ -f "$own/$file" ]; then cp -p "$own/$file" .git/incoming; mv -f .git/incoming .git/$file; else rm -f .git/$file; fi
  done
}
send() { printf '%s\\n' "$1" "^$2" | git pack-objects -q --revs --local --stdout >"$io.pack"; printf %s "$1" >"$io.out"; }
`;

/** Gives what the script wrote to `$io.out`. If it `sends`, that is a commit which the mirror now has. */
export async function runConfined(
  { repository, tmpDir, run }: Confinement,
  { text, variables = {}, input = "", sends }: Script,
): Promise<string> {
  // At the top of the folder, so that no part of a path but the last can be a link.
  const name = `git-${crypto.randomUUID()}`;
  const io = join(tmpDir, name);
  await mkdir(tmpDir, { recursive: true, mode: 0o700 });
  await writeFile(io, input, { flag: "wx" });
  try {
    const result = await run(
      [
        `set -euo pipefail; unset CDPATH \${!GIT_@}`,
        `io=${quoted(io)}; [ -f "$io" ] || io=/tmp/${name}`,
        ...Object.entries(variables).map(([key, value]) => `export ${key}=${quoted(value)}`),
        PRELUDE,
        text,
      ].join("\n"),
    );
    await using out = await openPlain(`${io}.out`, MAX_ANSWER_BYTES);
    const answer = (await out?.readFile("utf8")) ?? "";
    if (result.failed) {
      const [cause = "", fix] = answer.split("\0");
      if (fix) throw new Problem(cutMiddle(cause, 600), cutMiddle(fix, 600));
      throw new Problem(
        `git failed in the checkout: ${cutMiddle(result.text, 1000)}`,
        "Put that right, and try again.",
      );
    }
    if (!sends) return answer;
    await using pack = await openPlain(`${io}.pack`);
    if (!pack || !/^[0-9a-f]{40}$/.test(answer)) {
      throw new Problem("The checkout gave no commit.", "Stop whatever still runs there, and try again.");
    }
    await repository.receive(answer, pack.createReadStream({ autoClose: false }));
    return answer;
  } finally {
    await Promise.allSettled([io, `${io}.out`, `${io}.pack`].map((path) => unlink(path)));
  }
}

/** Undefined unless it is a regular file. Without O_NONBLOCK, opening a named pipe waits for its other end. */
async function openPlain(path: string, maxBytes = Infinity): Promise<FileHandle | undefined> {
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK).catch(() => {});
  const stats = await file?.stat();
  if (file && stats?.isFile() && stats.size <= maxBytes) return file;
  await file?.close();
  return undefined;
}

function quoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
