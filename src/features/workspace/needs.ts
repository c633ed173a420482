// The hosts that a command plainly needs, so that their card can come before anything has run.
import { hostOf } from "../../lib/hosts.ts";
import type { Arg } from "./danger/args.ts";
import { programName } from "./danger/programs.ts";

/** A URL after one of these options is data, such as a header's value. */
const TAKES_TEXT = /^(-[deFHAxX]|--(data.*|json|form|header|referer|user-agent|proxy|url-query|post-data|body-data))$/;
const GIT_CONNECTS = /^(clone|fetch|pull|push|ls-remote)$/;
const OWN_LOOPBACK = /^(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]):/;

/** A registry that keeps its files on a second host would otherwise need a second card. */
const COMPANIONS: Readonly<Record<string, string>> = {
  "pypi.org": "files.pythonhosted.org",
  "index.crates.io": "static.crates.io",
  "proxy.golang.org": "sum.golang.org",
};

export function hostsNamedIn(programs: Arg[][]): string[] {
  return programs
    .filter(connects)
    .flatMap((words) =>
      words.flatMap(({ text }, index) => (TAKES_TEXT.test(words[index - 1]?.text ?? "") ? [] : (hostAt(text) ?? []))),
    );
}

export function withCompanions(hosts: string[]): string[] {
  return [
    ...new Set(hosts.flatMap((host) => [host, ...(Object.hasOwn(COMPANIONS, host) ? [COMPANIONS[host] ?? ""] : [])])),
  ];
}

/** Undefined for anything but a web address outside the sandbox. */
export function hostAt(address: string): string | undefined {
  const url = /^https?:\/\//i.test(address) ? URL.parse(address) : null;
  const host = url ? hostOf(url.hostname, url.port || (url.protocol === "https:" ? 443 : 80)) : undefined;
  return host && !OWN_LOOPBACK.test(host) ? host : undefined;
}

function connects(words: Arg[]): boolean {
  const name = programName(words);
  return name === "curl" || name === "wget" || (name === "git" && words.some(({ text }) => GIT_CONNECTS.test(text)));
}
