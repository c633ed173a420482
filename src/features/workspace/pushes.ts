// What a push would send. Git is asked inside the sandbox, since an agent can write a repository's settings and hooks.
import { type Arg, hasOption } from "./danger/args.ts";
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

const quoted = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

/** `ask` runs a script in the command's folder, and gives its output, or undefined if it failed. */
export async function pushesIn(
  programs: Arg[][],
  ask: (script: string) => Promise<string | undefined>,
): Promise<Push[]> {
  const pushes: Push[] = [];
  const moves: Arg[] = [];
  let changesFirst = false;
  for (const words of programs) {
    const name = programName(words);
    if (name === "cd" || name === "pushd") moves.push(words.slice(1).at(-1) ?? { text: "~", computed: true });
    if (name !== "git") continue;
    const { options, subcommand, args } = splitGit(words.slice(1));
    changesFirst ||= MAKES_COMMITS.test(subcommand?.text ?? "");
    if (subcommand?.text !== "push") continue;
    const folders = [...moves, ...options.filter((_, index) => options[index - 1]?.text === "-C")];
    const isKnown = ![...folders, ...args].some(({ computed }) => computed);
    const output =
      isKnown && !options.some(({ text }) => text.startsWith("--git-dir")) && (await ask(scriptFor(folders, args)));
    const push = output ? described(output) : { summary: UNKNOWN };
    const more = changesFirst ? "\nThe command changes the branch before it pushes, so it may send more." : "";
    pushes.push({ ...push, summary: push.summary + more });
  }
  return pushes;
}

/** It prints the remote's address, the number of commits that the remote is not known to have, and the newest of them. */
function scriptFor(folders: Arg[], args: Arg[]): string {
  const [remote, ...refspecs] = args
    .filter(({ text }, index) => !text.startsWith("-") && !TAKES_VALUE.test(args[index - 1]?.text ?? ""))
    .map(({ text }) => text);
  const named = hasOption(args, "-d --delete") ? [] : refspecs.flatMap((each) => each.replace(/^\+|:.*/g, "") || []);
  const sources = [
    ...named.map(quoted),
    ...(hasOption(args, "--all --branches --mirror") ? ["--branches"] : []),
    ...(hasOption(args, "--tags --mirror") ? ["--tags"] : []),
  ];
  const range = `${sources.join(" ") || (refspecs.length === 0 ? "HEAD" : "")} --not --remotes="$remote" --`;
  const usual = `"$(git for-each-ref --format='%(push:remotename)' "$(git symbolic-ref -q HEAD || echo none)")"`;
  return `set -e; exec 2>/dev/null
${folders.map(({ text }) => `cd -- ${text.replace(/^(~\/)?(.*)$/s, (_, home = "", path) => home + quoted(path))}`).join("\n")}
remote=${remote ? quoted(remote) : usual}; remote="\${remote:-origin}"
git remote get-url --push -- "$remote" || echo "$remote"
git rev-list --count ${range}
git rev-list --max-count=${COMMITS_SHOWN} --oneline ${range}`;
}

function described(output: string): Push {
  const [address = "", total = "", ...commits] = output.split("\n");
  const url = URL.parse(address);
  // An address may hold a token.
  const place = url?.host ? url.host + url.pathname : address;
  const more = Number(total) - commits.length;
  const title = commits.length > 0 ? `Commits for ${place}:` : `No new commits for ${place}.`;
  return { host: hostAt(address), summary: [title, ...commits, ...(more > 0 ? [`and ${more} more`] : [])].join("\n") };
}
