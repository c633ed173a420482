import { existsSync, realpathSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import { z } from "zod";
import { addressOf, hostAndPath, isBranchName } from "../lib/git/address.ts";
import { isWithin } from "../lib/paths.ts";
import { Problem } from "../lib/problem.ts";
import { optional, webUrl } from "./fields.ts";

const NOT_AN_ADDRESS =
  "not a repository's address.\nWrite it like https://github.com/you/app.git, git@github.com:you/app.git or ../app, and put any password in token.";

const repository = z.strictObject({
  url: z.string().trim().min(1).refine(isAddress, NOT_AN_ADDRESS),
  token: optional(
    z
      .string()
      .trim()
      .regex(/^[!-~]{8,}$/, "not a token, which has eight characters or more and no spaces.\nCopy it again."),
  ),
  branch: optional(z.string().refine(isBranchName, "not a branch's name.\nWrite it like main or release/2.0.")),
  setup: optional(z.string()),
  check: optional(z.string()),
  apiUrl: optional(
    webUrl.refine((url) => !/[@?#]/.test(url), "it has a login or a query.\nWrite it like https://host/api/v3."),
  ),
});

export type RepositoryEntry = z.output<typeof repository>;

export const repositories = z
  .record(
    z
      .string()
      .regex(
        /^[a-z0-9][a-z0-9._-]{0,63}$/,
        "not a repository's name.\nUse up to 64 lower-case letters, digits, ., - and _.",
      ),
    repository,
  )
  .default({});

function isAddress(url: string): boolean {
  if (/^-|^\w+::|\p{Cc}/u.test(url)) return false;
  if (!/:\/\/|^(https?|file):/i.test(url)) return true;
  try {
    const { protocol, password, hostname, search, hash } = new URL(url);
    // These throw for a stray percent sign, and for a file on another host.
    addressOf({ url });
    if (protocol === "file:") return Boolean(fileURLToPath(url));
    const isKnown = /^https?:\/\//.test(url) || (/^(ssh|git):\/\//.test(url) && !password);
    return isKnown && /^[\w[]/.test(hostname) && !search && !hash;
  } catch {
    return false;
  }
}

/** Makes local paths absolute. Git runs a local repository's hooks, so one that agents can write is refused. */
export function locateRepositories(
  listed: Record<string, RepositoryEntry>,
  folder: (path: string) => string,
  { dataDir, workDir }: { dataDir: string; workDir: string },
): Record<string, RepositoryEntry> {
  const real = (path: string): string => (existsSync(path) ? realpathSync(path) : path);
  const writable = [workDir, join(dataDir, "workspaces"), join(dataDir, "scopes"), join(dataDir, "shell")];
  const located = Object.entries(listed).map(([name, entry]): [string, RepositoryEntry] => {
    const given = entry.url.startsWith("file:") ? fileURLToPath(entry.url) : entry.url;
    const url = hostAndPath(given) ? given : folder(given);
    if (isAbsolute(url) && writable.some((each) => isWithin(each, url) || isWithin(real(each), real(url)))) {
      const cause = `config repositories.${name}.url: agents can write in ${url}, and git would run the hooks there.`;
      throw new AggregateError([new Problem(cause, "Move it out of the workspace.")], "The config has errors.");
    }
    return [name, { ...entry, url }];
  });
  return Object.fromEntries(located);
}
