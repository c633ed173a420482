// What a sandboxed command may read of the machine.

import { type Dirent, existsSync, readdirSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { isWithin } from "../../../lib/paths.ts";
import { unlessThrown } from "../../../lib/problem.ts";
import { minimalEnv } from "../../../lib/programs.ts";
import type { ShellOptions } from "../running/backend.ts";

export const SYSTEM = "/usr /bin /sbin /lib /lib32 /lib64 /etc /nix/store /sys/devices/system/cpu".split(" ");
const SETTINGS = ["/etc", "/usr/local/etc"];
const HOMES = ["/home", "/root", "/Users"];

const PROGRAM_FOLDER = /^(s?bin|shims)$/;
/** What programs need of the folder that they are installed in. The rest of it may hold logins, as ~/.cargo does. */
const INSTALLED =
  `bin shims lib lib64 libexec include conf pkg src pyvenv.cfg ssl/cacert.pem share/git-core share/zoneinfo
  versions version installs plugins pyenv.d Cellar opt`.split(/\s+/);
/** People keep their own things in these, so they count only beside a program that is known to need them. */
const ONLY_BESIDE: Record<string, string> = { src: "go", pkg: "go", conf: "java", opt: "brew", plugins: "asdf" };
const MOST_LINKS = 8;

/** Nothing in these is shown, but for the workspace, skills and programs. */
export function offLimits({ projectDir, hidden }: ShellOptions): string[] {
  const all = [projectDir, homedir(), ...hidden, ...HOMES].filter((path) => existsSync(path));
  // A container may give its user the root, or one of the system's folders, as a home.
  const isSystem = (path: string): boolean => SYSTEM.some((folder) => isWithin(path, folder));
  return [...new Set(all.map((path) => realpathSync(path)))].filter((path) => !isSystem(path));
}

/** The system's settings that not every user may read. A bot that runs as root could. */
export function privateFiles(folders = SETTINGS): string[] {
  return folders.flatMap((folder) =>
    entriesOf(folder).flatMap((entry) => {
      if (entry.isSymbolicLink()) return [];
      const path = join(folder, entry.name);
      const mode = statSync(path, { throwIfNoEntry: false })?.mode ?? 0o777;
      if (!entry.isDirectory()) return mode & 0o004 ? [] : path;
      return (mode & 0o005) === 0o005 ? privateFiles([path]) : path;
    }),
  );
}

interface Programs {
  env: Record<string, string>;
  readable: string[];
}

/** The programs on the bot's PATH, or on the one that `sandbox.env` gives, with what they need to run. */
export function findPrograms(options: ShellOptions): Programs {
  const closed = offLimits(options);
  const isClosed = (path: string): boolean => closed.some((each) => isWithin(realpathSync(path), each));
  // `npm start` puts the bot's own packages on the PATH.
  const own = minimalEnv()
    .PATH.split(delimiter)
    .filter((folder) => !folder.endsWith("/node_modules/.bin"));
  const folders = (options.env.PATH?.split(delimiter) ?? own)
    .filter(isAbsolute)
    .map((folder) => resolve(folder))
    .filter(
      // Agents can write in the workspace, so a link there must not choose what is shown.
      (folder) => existsSync(folder) && !isWithin(options.workDir, realpathSync(folder)) && !isClosed(folder),
    );
  const withInstallation = (folder: string): string[] => {
    const prefix = dirname(folder);
    if (!PROGRAM_FOLDER.test(basename(folder)) || isClosed(prefix)) return [folder];
    const parts = INSTALLED.filter((part) => existsSync(join(folder, ONLY_BESIDE[part] ?? "")));
    return [folder, ...parts.map((part) => join(prefix, part))];
  };
  const linked = folders.flatMap((folder) =>
    entriesOf(folder).flatMap((entry) =>
      entry.isSymbolicLink() ? targetsOf(join(folder, entry.name), options.workDir) : [],
    ),
  );
  const ofLinks = linked
    .filter((path) => !isInSystem(path) && existsSync(path) && statSync(path).isFile())
    .flatMap((path) => (PROGRAM_FOLDER.test(basename(dirname(path))) ? withInstallation(dirname(path)) : path));
  // rustup's programs look for their compilers in the home folder.
  const rustup = process.env.RUSTUP_HOME ?? join(homedir(), ".rustup");
  const hasRustup = folders.some((folder) => existsSync(join(folder, "rustup")));

  const paths = [...folders.flatMap(withInstallation), ...ofLinks, ...(hasRustup ? [rustup] : [])];
  const open = paths.filter((path) => existsSync(path) && !isClosed(path));
  // The system's links are shown as links, so where they lead must be there too.
  const outside = [...new Set(open.map((path) => (isInSystem(path) ? realpathSync(path) : path)))];
  const isNeeded = (path: string): boolean =>
    (!isInSystem(path) || closed.some((each) => isWithin(each, path))) &&
    !outside.some((other) => other !== path && isWithin(other, path));
  return {
    env: { PATH: own.join(delimiter), ...(hasRustup && { RUSTUP_HOME: rustup }) },
    readable: outside.filter(isNeeded),
  };
}

function isInSystem(path: string): boolean {
  return SYSTEM.some((folder) => path === folder || path.startsWith(`${folder}/`));
}

/** Every step of a chain of links, since the sandbox has to follow the same way. It ends where agents can write. */
function targetsOf(link: string, workDir: string, left = MOST_LINKS): string[] {
  const target = unlessThrown(() => resolve(dirname(link), readlinkSync(link)));
  const folder = target && unlessThrown(() => realpathSync.native(dirname(target)));
  if (left === 0 || !folder || [`${folder}/`, target].some((path) => path.startsWith(`${workDir}/`))) return [];
  return [target, ...targetsOf(target, workDir, left - 1)];
}

function entriesOf(folder: string): Dirent[] {
  return unlessThrown(() => readdirSync(folder, { withFileTypes: true })) ?? [];
}
