import { Problem } from "../problem.ts";
import { proxyLogins, readProxies } from "../proxy/settings.ts";
import { Secrets } from "../secrets.ts";
import { cutMiddle } from "../text/words.ts";
import { type Address, addressOf, type Remote } from "./address.ts";
import type { Mirror } from "./mirror.ts";

/** What git's complaint shows, and the fix. The first that fits counts. */
const FIXES: [RegExp, string][] = [
  [
    /\(fetch first\)|\(non-fast-forward\)/,
    "That branch has commits that this one lacks, and nothing is ever forced. Merge them in, or use another branch.",
  ],
  [/\[remote rejected\]/, "Meet the server's rule, or change it there. Then push again."],
  [/CONNECT|[Pp]roxy|error: 407/, "Check HTTPS_PROXY and NO_PROXY."],
  [
    /could not read (Username|Password)|Authentication failed|error: 40[13]/,
    "The server wants a token that may do this. Set the repository's token to one that can read and write it and has not expired.",
  ],
  [/error: 30\d/, "It redirects, and a token is not sent on. Set url to where it leads, which usually ends in .git."],
  [/Host key verification/, "Connect to that host once with ssh, as the bot's user, and accept its key."],
  [
    /Permission denied \(|ssh: (command )?not found/,
    "Give the bot's user ssh, and a key with no passphrase that the server knows.",
  ],
  [/certificate/i, "If the server has a private authority, set GIT_SSL_CAINFO to its certificate's file."],
  [/dubious ownership/, "Give the folder to the bot's user, or list it as a safe.directory with git config --system."],
  [/not found|not appear to be a git repository/i, "Check the repository's url, and that its token may see it."],
];

/** The far side of a mirror. Only these calls have the token. */
export class Origin {
  readonly address: Address;
  readonly #configured: string | undefined;
  readonly #mirror: Mirror;
  readonly #secrets = new Secrets();

  constructor(remote: Remote, mirror: Mirror) {
    this.address = addressOf(remote);
    this.#configured = remote.branch;
    this.#mirror = mirror;
    const { token, login } = this.address;
    for (const secret of [token, login, ...proxyLogins(readProxies(process.env))]) this.#secrets.add(secret);
  }

  /** `failure` is followed by the address, as in "Could not fetch". */
  async run(command: string[], refs: string[], failure: string, signal: AbortSignal, minutes = 30): Promise<string> {
    const { url, login } = this.address;
    // After a redirect, git would send the header to the new host.
    const settings = login
      ? { [`http.${url}.extraHeader`]: `Authorization: Basic ${login}`, "http.followRedirects": "false" }
      : undefined;
    const result = await this.#mirror.run([...command, "--", url, ...refs], { settings, signal, minutes });
    if (result.code === 0) return result.output.toString();
    const said = this.quote(result.complaint.replace(/^(hint:|To ).*/gm, ""));
    const fix = FIXES.find(([sign]) => sign.test(said))?.[1] ?? "Check the repository's url and the network.";
    throw new Problem(`${failure} ${url}: ${said}`, fix);
  }

  /** A server's words, fit to show. It may repeat the header that it was sent. */
  quote(text: string): string {
    return cutMiddle(this.#secrets.redact(text).replace(/\s+/g, " ").trim(), 800).replace(/\.?$/, ".");
  }

  /** Asks the server for the branch that work starts from, and for its own default. */
  async branches(signal: AbortSignal): Promise<{ base: string; byDefault: string | undefined }> {
    const refs = ["HEAD", ...(this.#configured ? [`refs/heads/${this.#configured}`] : [])];
    const listed = await this.run(["ls-remote", "--symref"], refs, "Could not read", signal, 1);
    const byDefault = /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listed)?.[1];
    const base = this.#configured ?? byDefault;
    if (base && (base === byDefault || listed.includes(`\trefs/heads/${base}\n`))) return { base, byDefault };
    throw new Problem(
      `${this.address.url} has no ${base ? `branch ${base}` : "default branch"}.`,
      "Set the repository's branch to one that it has. An empty repository needs a first commit.",
    );
  }
}
