// Reads one commit of a repository. Nothing is checked out, so none of its hooks, filters or links take effect.
import { globSync, statSync } from "node:fs";
import { isIP } from "node:net";
import { join } from "node:path";
import { type GitOptions, runGit } from "../../../lib/git/run.ts";
import type { Route } from "../../../lib/net/addresses.ts";
import { bare, portOf } from "../../../lib/proxy/route.ts";
import { brief } from "../../../lib/text/words.ts";
import { type Entry, MOST_DOWNLOADED_MB, type Source } from "./folder.ts";

const KINDS: Record<string, Entry["kind"]> = { 100755: "program", 120000: "link", 160000: "submodule" };
/** How GitHub, GitLab, Gitea and Bitbucket link to a folder or a file. */
const IN_A_FORGE = /^(\/[^/]+\/.+?)(?:\/-)?\/(?:tree|blob|src\/(?:branch|tag|commit)|src)\/(.+)$/;

/** The repository that a link is to, or into. `place` is a branch, tag or commit, and then a folder. */
export function repositoryOf(link: URL): { url: string; place?: string } {
  const [, repository = link.pathname, place] = IN_A_FORGE.exec(link.pathname) ?? [];
  const url = link.origin + repository.replace(/\/$/, "");
  return { url, place: place && decodeURIComponent(place).replace(/(\/SKILL\.md|\/)$/, "") };
}

/** Keeps git to the address that was checked. */
export function alongRoute({ url, addresses, proxy }: Route): GitOptions {
  const isNamed = !isIP(bare(url.hostname));
  if (proxy && isNamed && url.protocol === "http:")
    throw new Error("Behind a proxy, a repository needs its https:// address.");
  const pins = addresses.map(({ address, family }) => (family === 6 ? `[${address}]` : address));
  const pinned = isNamed && !proxy && { "http.curloptResolve": `${url.hostname}:${portOf(url)}:${pins.join()}` };
  return {
    settings: { "http.followRedirects": "false", "http.proxy": proxy?.href ?? "", ...pinned },
    env: { GIT_ALLOW_PROTOCOL: "http:https" },
  };
}

/** `scratch` is an empty folder, which must outlast the source. */
export async function gitSource(
  url: string,
  place: string | undefined,
  scratch: string,
  options: GitOptions & { signal: AbortSignal },
): Promise<Source> {
  const tooLarge = new AbortController();
  const signal = AbortSignal.any([options.signal, tooLarge.signal]);
  const git = async (args: string[], input?: string): Promise<Buffer> => {
    const env = { ...options.env, GIT_DIR: scratch };
    const settings = { ...options.settings, "fetch.unpackLimit": "1" };
    const { code, output, complaint, isCut } = await runGit(args, {
      settings,
      env,
      input,
      signal,
      maxBytes: MOST_DOWNLOADED_MB * 2 ** 20,
    });
    if (code === 0 && !isCut) return output;
    throw new Error(`The repository could not be read: ${brief(complaint, 400) || "it is too large."}`);
  };
  await git(["init", "--bare", "--template="]);
  const { ref, within } = place
    ? refIn(place, String(await git(["ls-remote", "--heads", "--tags", "--", url])))
    : { ref: "HEAD", within: "" };

  const watch = setInterval(() => {
    const sizes = globSync(join(scratch, "objects/**")).map(
      (file) => statSync(file, { throwIfNoEntry: false })?.size ?? 0,
    );
    if (sizes.reduce((sum, size) => sum + size, 0) > MOST_DOWNLOADED_MB * 2 ** 20)
      tooLarge.abort(
        new Error(`The repository is larger than ${MOST_DOWNLOADED_MB} MB. Give a zip of the skill's folder.`),
      );
  }, 200);
  const fetch = (...depth: string[]): Promise<Buffer> =>
    git(["fetch", "--quiet", "--no-tags", ...depth, "--", url, ref]);
  await fetch("--depth=1")
    // A repository that is served as plain files comes only whole.
    .catch((error: Error) => (error.message.includes("dumb http") ? fetch() : Promise.reject(error)))
    .finally(() => clearInterval(watch));

  const ids = new Map<Entry, string>();
  for (const line of String(await git(["ls-tree", "-r", "-z", "--long", "FETCH_HEAD"])).split("\0")) {
    const [, mode = "", id = "", size, path] = /^(\d+) \w+ (\w+) +(\S+)\t(.*)$/s.exec(line) ?? [];
    if (path) ids.set({ path, size: Number(size) || 0, kind: KINDS[mode] ?? "file" }, id);
  }
  return {
    entries: [...ids.keys()],
    within,
    async read(entries) {
      const output = await git(["cat-file", "--batch"], entries.map((entry) => `${ids.get(entry)}\n`).join(""));
      let end = -1;
      return entries.map(({ size }) => {
        const start = output.indexOf("\n", end + 1) + 1;
        end = start + size;
        return output.subarray(start, end);
      });
    },
  };
}

/** A branch's name may have slashes, so only the server's list tells where it ends. */
function refIn(place: string, listed: string): { ref: string; within: string } {
  const known = [...listed.matchAll(/\t(refs\/(?:heads|tags)\/(.+))$/gm)].filter(([, , name]) =>
    `${place}/`.startsWith(`${name}/`),
  );
  const [first = ""] = place.split("/");
  const [, ref, name = first] = known.sort((a, b) => b[0].length - a[0].length)[0] ?? [];
  if (!ref && !/^([\da-f]{40}|HEAD)$/.test(first))
    throw new Error(`The repository has no branch or tag ${brief(first, 100)}.`);
  return { ref: ref ?? first, within: place.slice(name.length + 1) };
}
