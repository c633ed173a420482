import type { ShellMode } from "../running/backend.ts";
import { type Arg, always, each, hasOption, type Rule, UNREADABLE, withOption, withText, withVerb } from "./args.ts";
import { CONFINED } from "./confined.ts";
import { findRule } from "./find.ts";
import { gitRule } from "./git.ts";
import { INTERPRETERS } from "./interpreters.ts";
import { packageRunner, WRAPPERS } from "./wrappers.ts";

const MAX_WRAPPERS = 16;

/** In the virtual shell their code reaches the workspace alone, where undo covers it. */
const EMULATED = /^(python3?|node|js-exec)$/;

const DELETES = "deletes files";
const FOR_GOOD = "cannot be undone";

/** A program that is not named here is not held. */
const PROGRAMS: ReadonlyMap<string, Rule> = new Map([
  ...each("rm rmdir unlink shred srm rimraf trash trash-empty", always(DELETES)),
  ...each("truncate", always("discards a file's contents")),
  ...each("dd mkfs mkswap wipefs blkdiscard fdisk sfdisk parted", always("overwrites raw data")),
  ...each("kill pkill killall shutdown reboot halt poweroff", always("ends running programs")),
  ...each("dropdb dropuser userdel groupdel", always(FOR_GOOD)),
  ...each("tar", () => tarRule),
  ...each("rsync", () => rsyncRule),
  ...each("zip", withOption("-m --move -d --delete", DELETES)),
  ...each("crontab", withOption("-r", "deletes scheduled jobs")),
  ...each("curl wget http", withText(/^(-\w*X|--request=|--method=)?DELETE$/i, "asks a server to delete something")),
  ...each("sqlite3 psql mysql mariadb", withText(/\b(drop|truncate)\s|\bdelete\s+from\b/i, "deletes data")),

  ...each("npm pnpm yarn bun uv poetry", packageManager),
  ...each("cargo gem twine", withVerb("publish push upload yank", FOR_GOOD)),
  ...each("docker podman", withVerb("push rm rmi prune down", FOR_GOOD, 2)),
  ...each("gh glab", withVerb("delete merge release DELETE", FOR_GOOD, 4)),
  ...each("kubectl helm terraform tofu pulumi", withVerb("delete uninstall destroy apply up", FOR_GOOD)),
  ...each("aws gcloud gsutil az rclone", withVerb("rm rb delete purge sync", FOR_GOOD, 4)),

  ...each("eval source . trap fc", always(UNREADABLE)),
  ...each("su ssh watch parallel script flock chroot at batch", always(UNREADABLE)),
  ...each("alias enable", withText(/./, "changes what a command's name means")),
  ...each("hash", withOption("-p", "changes what a command's name means")),
  ...each("mapfile readarray", withOption("-C", UNREADABLE)),

  ["find", findRule],
  ["git", gitRule],
  ...INTERPRETERS,
  ...WRAPPERS,
]);

/** Why a simple command, given as its name and arguments, is held. `seen` is shown it, and each that it runs in turn. */
export function whyProgramHeld(
  words: Arg[],
  mode: ShellMode,
  seen: (words: Arg[]) => void,
  depth = 0,
): string | undefined {
  const [first, ...args] = words;
  if (!first) return undefined;
  // "$VENV/bin/pip" is pip wherever it lies.
  const isNamed = !first.computed || (mode === "sandbox" && /\/[\w.+-]+$/.test(first.text));
  if (!isNamed) return "the program's name is only known when it runs";
  if (depth > MAX_WRAPPERS) return "the command is nested too deeply to check";
  seen(words);
  const name = programName(words);
  if (mode === "virtual" ? EMULATED.test(first.text) : mode === "sandbox" && CONFINED.has(name)) return undefined;
  if (mode === "sandbox" && isBunCode(name, args)) return undefined;
  return PROGRAMS.get(name)?.(args, (inner) => whyProgramHeld(inner, mode, seen, depth + 1));
}

/** `/bin/rm` is rm, as is `RM` where file names ignore case. `python3.12` is python, and `mkfs.ext4` is mkfs. */
export function programName([first]: Arg[]): string {
  const name = first?.text.slice(first.text.lastIndexOf("/") + 1).toLowerCase() ?? "";
  return PROGRAMS.has(name) ? name : (/^mkfs(?=\.)|^[a-z]+(?=[\d.]+$|@)/.exec(name)?.[0] ?? name);
}

function isBunCode(name: string, [first]: Arg[]): boolean {
  return name === "bun" && /^(-e|-p|--eval|--print)$/.test(first?.text ?? "");
}

function packageManager(name: string): Rule {
  const publishes = withVerb("publish unpublish deprecate", FOR_GOOD, 2)(name);
  return (args, inner) => {
    const verb = args[0]?.text ?? "";
    if (isBunCode(name, args)) return `bun ${UNREADABLE}`;
    const runsProgram = /^(exec|x|dlx)$/.test(verb) || (verb === "run" && (name === "uv" || name === "poetry"));
    return runsProgram ? packageRunner(name)(args.slice(1), inner) : publishes(args, inner);
  };
}

function tarRule(args: Arg[]): string | undefined {
  if (hasOption(args, "--remove-files --delete --recursive-unlink")) return `tar ${DELETES} with these options`;
  const runsCommand = args.some(({ text }) => /^--(to-command|checkpoint-action)/.test(text));
  return runsCommand ? `tar ${UNREADABLE}` : undefined;
}

function rsyncRule(args: Arg[]): string | undefined {
  const deletes = args.some(({ text }) => /^--(del|remove-)/.test(text));
  return deletes ? `rsync ${DELETES} with these options` : undefined;
}
