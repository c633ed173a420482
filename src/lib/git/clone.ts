import { realLocation } from "../paths.ts";
import { type Confinement, runConfined, type Script } from "./confined.ts";
import { branchRef, commitId } from "./names.ts";

/** Refuses a folder that `update` did not make for this repository. */
const ENTER = `
if [ -L "$folder" ] || [ "$(cat "./$folder/.git/roundtable-repository" 2>/dev/null)" != "$name" ]; then
  refuse "$folder is not a checkout of $name." "Name another folder."
fi
cd "./$folder"
borrow
`;

/** Reads the remote's branches from `$io`, and copies the objects that are new since the last time. */
const FETCH = `
{ cut -d' ' -f3 "$io"; git for-each-ref --format='^%(objectname)' refs/remotes/origin; } |
  GIT_ALTERNATE_OBJECT_DIRECTORIES=$objects git pack-objects -q --revs --delta-base-offset --non-empty .git/objects/pack/pack >/dev/null
git for-each-ref --format='delete %(refname)' refs/remotes/origin | git update-ref --no-deref --stdin
git update-ref --stdin <"$io"
`;

/** A new one gets its name only when it is whole. */
const UPDATE = `
if [ ! -e "$folder" ] && [ ! -L "$folder" ]; then
  aside=$PWD/.checkout-$folder
  rm -rf "$aside"
  git init -q --template= --initial-branch="$branch" "$aside"
  cd "$aside"
  echo "$name" >.git/roundtable-repository
  ${FETCH}
  git -c checkout.workers=0 reset -q --hard "refs/remotes/origin/$branch"
  cd ..
  mv "$aside" "./$folder"
  printf 'created\\0%s' "$branch" >"$io.out"
  exit
fi
${ENTER}
${FETCH}
current=$(git symbolic-ref -q HEAD || true)
current=\${current#refs/heads/}
theirs=refs/remotes/origin/$current
if ! git show-ref -q --verify "$theirs"; then state=own
elif git merge-base --is-ancestor "$theirs" HEAD; then state=current
elif [ ! -e .git/index.lock ] && git merge -q --ff-only --no-overwrite-ignore "$theirs"; then state=current; give_back
else state=behind
fi
printf '%s\\0%s' "$state" "$current" >"$io.out"
`;

const SEND = `
${ENTER}
found=$(git rev-parse -q --verify "$commit^{commit}" || true)
[[ $found = "$commit"* ]] || refuse "$folder has no commit $commit." "Commit the work, and give the id that git shows."
export GIT_ALTERNATE_OBJECT_DIRECTORIES=$objects
send "$found" "$base"
`;

export interface Updated {
  /** `own`: the remote has no such branch. `behind`: it could not be moved forward without a merge or a loss. */
  state: "created" | "current" | "own" | "behind";
  /** The one that is checked out. Empty for a detached HEAD. */
  branch: string;
}

/**
 * A checkout in a folder of `workDir` that lasts for as long as people like. So unlike a `Checkout` it has its own
 * copy of the history, and commands in it need nothing of the mirror.
 */
export class Clone {
  readonly #confinement: Confinement;
  readonly #names: { name: string; folder: string };

  /** `name` tells it from other repositories' folders. `folder` has no slash. */
  constructor(confinement: Confinement, names: { name: string; folder: string }) {
    this.#confinement = confinement;
    this.#names = names;
  }

  /** Makes it, on `branch`, or brings it up to the mirror's last fetch. No local work is lost. */
  async update(branch: string): Promise<Updated> {
    branchRef(branch);
    const tips = await this.#confinement.repository.remoteTips();
    const input = [...tips].map(([name, commit]) => `update refs/remotes/origin/${name} ${commit}\n`).join("");
    const [state, current = ""] = (await this.#script({ text: UPDATE, variables: { branch }, input })).split("\0");
    return { state: state as Updated["state"], branch: current };
  }

  /** Brings the commit whose id starts so into the mirror, which has `base`. */
  async send(commit: string, base: string): Promise<void> {
    await this.#script({ text: SEND, variables: { commit, base: commitId(base) }, sends: true });
  }

  async #script(script: Script): Promise<string> {
    // In quotes, since a colon would make it a list.
    const objects = JSON.stringify(await realLocation(this.#confinement.repository.objects));
    return runConfined(this.#confinement, { ...script, variables: { ...script.variables, ...this.#names, objects } });
  }
}
