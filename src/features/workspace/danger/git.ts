import {
  type Arg,
  always,
  each,
  hasOption,
  list,
  operands,
  type Rule,
  UNREADABLE,
  withOption,
  withVerb,
} from "./args.ts";

const DISCARDS = "discards uncommitted changes";

export const SENDS = "sends work elsewhere, which cannot be undone";

const GLOBAL_OPTIONS_WITH_VALUE = list("-C -c --git-dir --work-tree --namespace --config-env --attr-source");
const SETTINGS_THAT_RUN_CODE = /^(alias\.|core\.(pager|editor|sshcommand|fsmonitor|hookspath)|diff\.external)/i;
const HARMLESS_VALUE = /=(cat|true|less|\/dev\/null)?$/;

/** A subcommand that is not named here may be an alias for anything, and is held. */
const SUBCOMMANDS: ReadonlyMap<string, Rule> = new Map([
  ...each(
    `add am annotate apply archive blame bundle cat-file check-attr check-ignore cherry cherry-pick clone commit config
     count-objects describe diff diff-files diff-index diff-tree fetch for-each-ref format-patch fsck grep hash-object
     help init log ls-files ls-remote ls-tree merge merge-base merge-tree mv name-rev pull range-diff rev-list rev-parse
     revert shortlog show show-branch show-ref sparse-checkout status symbolic-ref var verify-commit verify-tag version
     whatchanged write-tree`,
    () => () => undefined,
  ),
  ...git("push send-email", always(SENDS)),
  ...git("clean", unless("-n --dry-run", always("deletes untracked files"))),
  ...git("rm", unless("--cached -n --dry-run", always("deletes files"))),
  ...git("prune filter-branch filter-repo update-ref", always("can drop history for good")),
  ...git("reset", withOption("--hard --merge", DISCARDS)),
  ...git("switch", () => switchRule),
  ...git("checkout", () => checkoutRule),
  ...git("restore", () => restoreRule),
  ...git("branch", withOption("-D -d --delete -M -C -f --force", "deletes or overwrites a branch")),
  ...git("tag", withOption("-d --delete -f --force", "deletes or overwrites a tag")),
  ...git("gc", withOption("--prune", "can drop history for good")),
  ...git("rebase", withOption("-x --exec", UNREADABLE)),
  ...git("stash", withVerb("drop clear", "deletes stashed changes")),
  ...git("reflog", withVerb("expire delete drop", "can drop history for good")),
  ...git("worktree remote notes lfs", withVerb("remove rm prune push", "cannot be undone")),
  ...git("submodule bisect", withVerb("deinit foreach run", "deletes files or runs other commands")),
]);

export const gitRule: Rule = (words, inner) => {
  const { options, subcommand, args } = splitGit(words);
  const isValue = (index: number): boolean => GLOBAL_OPTIONS_WITH_VALUE.includes(options[index - 1]?.text ?? "");
  const runsCode = ({ text }: Arg): boolean => SETTINGS_THAT_RUN_CODE.test(text) && !HARMLESS_VALUE.test(text);
  const isUnknown = ({ text, computed }: Arg): boolean => computed && !/^--[\w-]+=/.test(text);
  if (options.some((word, index) => isValue(index) && runsCode(word))) return `git -c ${UNREADABLE}`;
  if (subcommand?.computed || options.some((word, index) => !isValue(index) && isUnknown(word))) {
    return "git has a subcommand that is only known when it runs";
  }
  if (!subcommand) return undefined;
  const rule = SUBCOMMANDS.get(subcommand.text);
  return rule ? rule(args, inner) : "git has an unknown subcommand, which may be an alias for anything";
};

/** git's own options, the subcommand that follows them, and its arguments. */
export function splitGit(words: Arg[]): { options: Arg[]; subcommand?: Arg; args: Arg[] } {
  let at = 0;
  while (words[at]?.text.startsWith("-")) at += GLOBAL_OPTIONS_WITH_VALUE.includes(words[at]?.text ?? "") ? 2 : 1;
  return { options: words.slice(0, at), subcommand: words[at], args: words.slice(at + 1) };
}

function git(subcommands: string, rule: (name: string) => Rule): [string, Rule][] {
  return each(subcommands, (subcommand) => rule(`git ${subcommand}`));
}

/** Lifts a rule when one of these options leads the arguments. Further along, it could be a value or a file's name. */
function unless(options: string, rule: (name: string) => Rule): (name: string) => Rule {
  return (name) => (args, inner) => {
    const end = args.findIndex(({ text }) => !/^(-[dfnqrxX]+|--cached|--dry-run|--force)$/.test(text));
    const isLifted = hasOption(end < 0 ? args : args.slice(0, end), options) && !hasOption(args, "--no-dry-run");
    return isLifted ? undefined : rule(name)(args, inner);
  };
}

function switchRule(args: Arg[]): string | undefined {
  return hasOption(args, "-f --force-create --discard-changes -C") ? `git switch ${DISCARDS} or a branch` : undefined;
}

/** Only git can tell a branch from a file, so one operand passes unless it looks like a path. */
function checkoutRule(args: Arg[]): string | undefined {
  const reason = `git checkout ${DISCARDS}`;
  if (hasOption(args, "-f --force -B -p --patch --ours --theirs --pathspec-from-file")) return reason;
  if (args.some(({ text }) => text === "--")) return reason;
  if (hasOption(args, "-b --orphan -t --track --detach")) return undefined;
  const targets = operands(args);
  return targets.length > 1 || targets.some(looksLikePath) ? reason : undefined;
}

function looksLikePath({ text, computed }: Arg): boolean {
  return computed || /^[.:/]|[*?]|\/$|\.[a-z]\w*$|^([A-Z][a-z]+file|README|LICENSE|src|lib|tests?|docs)$/.test(text);
}

function restoreRule(args: Arg[]): string | undefined {
  const onlyUnstages =
    args.some(({ text }) => text === "--staged" || text === "-S") && !hasOption(args, "-W --worktree");
  return onlyUnstages ? undefined : `git restore ${DISCARDS}`;
}
