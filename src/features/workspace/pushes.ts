// What a push would send. Git is asked inside the sandbox, since an agent can write a repository's settings and hooks.
import { count } from "../../lib/text/words.ts";
import { type Arg, hasOption, quoted, SUBSHELL } from "./danger/args.ts";
import { splitGit } from "./danger/git.ts";
import { programName } from "./danger/programs.ts";
import { hostAt } from "./needs.ts";

export interface Push {
  host?: string;
  /** For the card. */
  summary: string;
}

const COMMITS_SHOWN = 10;
const MAKES_COMMITS = /^(commit|merge|rebase|cherry-pick|revert|am|pull|reset|switch|checkout)$/;
const TAKES_VALUE = /^(-o|--push-option|--repo|--receive-pack|--exec)$/;
const UNKNOWN = "Its commits could not be listed beforehand.";

/** `ask` runs a script in the command's folder, and gives its output, or undefined if it failed. */
export async function pushesIn(
  programs: Arg[][],
  ask: (script: string) => Promise<string | undefined>,
): Promise<Push[]> {
  const pushes: Push[] = [];
  /** The changes of folder so far, in each shell that is still open. */
  const moves: Arg[][][] = [[]];
  const remotes: string[] = [];
  let changesFirst = false;
  for (const words of programs) {
    if (words === SUBSHELL.begins) moves.push([]);
    if (words === SUBSHELL.ends) moves.pop();
    const name = programName(words);
    if (/^(cd|pushd|popd)$/.test(name)) moves.at(-1)?.push([{ text: name, computed: false }, ...words.slice(1)]);
    if (name !== "git") continue;
    const { options, subcommand, args } = splitGit(words.slice(1));
    changesFirst ||= MAKES_COMMITS.test(subcommand?.text ?? "");
    if (subcommand?.text === "remote" && /^(add|set-url)$/.test(args[0]?.text ?? "")) {
      const [remote, address] = args.slice(-2).map(({ text }) => quoted(text));
      remotes.unshift(`[ "$remote" != ${remote} ] || remote=${address}`);
    }
    if (subcommand?.text !== "push") continue;
    const folders = options.filter((_, index) => options[index - 1]?.text === "-C");
    const steps = [...moves.flat(), ...folders.map((folder) => [{ text: "cd", computed: false }, folder])];
    const isKnown =
      !steps.flat().some(({ computed }) => computed) && !options.some(({ text }) => text.startsWith("--git-dir"));
    const script = isKnown && scriptFor(steps, remotes, args);
    const output = script && (await ask(script));
    const push = output ? described(output) : { summary: UNKNOWN };
    const more = changesFirst ? "\nThe command changes the branch before it pushes, so it may send more." : "";
    pushes.push({ ...push, summary: push.summary + more });
  }
  return pushes;
}

/**
 * Prints what a branch of the remote would gain, and after a minus what it would lose. A commit that the remote has on
 * another branch is still news to this one.
 */
const COMPARE = `compare() {
  to=\${2:-$(git rev-parse --symbolic-full-name "$1")}; to="refs/remotes/$remote/\${to#refs/heads/}"
  if git show-ref -q --verify "$to"; then git rev-list "$to..$1" -- && git rev-list "$1..$to" -- | sed s/^/-/
  else git rev-list "$1" --not --remotes="$remote" --; fi || exit
}`;
const ALL_BRANCHES = `for each in $(git for-each-ref --format='%(refname)' refs/heads); do compare "$each"; done`;
const ALL_TAGS = `git rev-list --tags --not --remotes="$remote" --`;

/** It prints the remote's address and, if git can tell, how many commits are gained and lost, and the first of those gained. */
function scriptFor(steps: Arg[][], remotes: string[], args: Arg[]): string | undefined {
  const [remote, ...refspecs] = args.filter(
    ({ text }, index) => !text.startsWith("-") && !TAKES_VALUE.test(args[index - 1]?.text ?? ""),
  );
  if (remote?.computed && !hostAt(remote.text)) return undefined;
  const named = (hasOption(args, "-d --delete") ? [] : refspecs).map(({ text }) => text.replace(/^\+/, "").split(":"));
  const lists = [
    ...named.filter(([source]) => source).map((ends) => `compare ${ends.map(quoted).join(" ")}`),
    ...(hasOption(args, "--all --branches --mirror") ? [ALL_BRANCHES] : []),
    ...(hasOption(args, "--tags --mirror") ? [ALL_TAGS] : []),
  ];
  const isForced = hasOption(args, "-f --force-with-lease --mirror") || refspecs.some(({ text }) => text[0] === "+");
  const usual = `"$(git for-each-ref --format='%(push:remotename)' "$(git symbolic-ref -q HEAD || echo none)")"`;
  const word = ({ text }: Arg): string =>
    text.replace(/^(~\/|~$)?(.*)$/s, (_, home, path) => (home ? "~/" : "") + quoted(path));
  return `set -e; exec 2>/dev/null
${steps.map((words) => `${words.map(word).join(" ")} >/dev/null`).join("\n")}
remote=${remote ? quoted(remote.text) : usual}; remote="\${remote:-origin}"
${remotes.join("\n")}
git remote get-url --push -- "$remote" || echo "$remote"
${COMPARE}
all=$(${lists.join("\n") || (refspecs.length === 0 ? "compare HEAD" : "")}) || exit 0
only() { echo "$all" | awk "/^$1/"' && !seen[$0]++'; }
echo $(only '[^-]' | wc -l) ${isForced ? "$(only - | wc -l)" : 0}
for each in $(only '[^-]' | head -n ${COMMITS_SHOWN}); do git rev-list -1 --oneline "$each"; done`;
}

function described(output: string): Push {
  const [address = "", counts, ...commits] = output.split("\n");
  const host = hostAt(address);
  if (!counts) return { host, summary: UNKNOWN };
  const [gained = 0, lost = 0] = counts.split(" ").map(Number);
  const url = URL.parse(address);
  // An address may hold a token.
  const place = url?.host ? url.host + url.pathname : address;
  const lines = [gained > 0 ? `Commits for ${place}:` : `No new commits for ${place}.`, ...commits];
  if (gained > commits.length) lines.push(`and ${gained - commits.length} more`);
  if (lost > 0) lines.push(`It removes ${count(lost, "commit")} there.`);
  return { host, summary: lines.join("\n") };
}
