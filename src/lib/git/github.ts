import { z } from "zod";
import { deadline } from "../async.ts";
import { explain, Problem } from "../problem.ts";
import { cut } from "../text/words.ts";
import { MINUTE } from "../time.ts";
import { hostAndPath } from "./address.ts";
import type { Origin } from "./origin.ts";

export interface PullRequest {
  branch: string;
  title: string;
  /** Without one, an open pull request keeps its own. */
  body?: string;
  keepsTitle?: boolean;
}

const LONGEST_TITLE = 256;
const LONGEST_BODY = 65_000;

const pull = z.object({ number: z.int(), html_url: z.url(), head: z.object({ ref: z.string() }) });
const refusal = z.object({
  message: z.string(),
  errors: z.array(z.union([z.string(), z.object({ message: z.string().optional() })])).default([]),
});

/** One repository's pull requests. */
export class GitHub {
  readonly #origin: Origin;
  readonly #owner: string;
  readonly #pulls: string;

  /** Undefined for a repository that is elsewhere, or that has no token. */
  static of(origin: Origin, apiUrl: string | undefined): GitHub | undefined {
    const { url, token } = origin.address;
    const { host = "", path = url } = hostAndPath(url) ?? {};
    const api = apiUrl ?? (/^((www|ssh)\.)?github\.com$/.test(host) ? "https://api.github.com" : undefined);
    const [, owner, name] = /([\w.-]+)\/([\w.-]+?)(?:\.git)?\/*$/.exec(path) ?? [];
    if (!api || !token || !owner) return undefined;
    return new GitHub(origin, owner, `${api.replace(/\/+$/, "")}/repos/${owner}/${name}/pulls`);
  }

  private constructor(origin: Origin, owner: string, pulls: string) {
    this.#origin = origin;
    this.#owner = owner;
    this.#pulls = pulls;
  }

  /** It looks before it opens one, so a repeat after a crash makes no second. Gives the link. */
  async propose({ branch, title, body, keepsTitle }: PullRequest, signal: AbortSignal): Promise<string> {
    const words = {
      title: cut(title.replace(/\s+/g, " ").trim() || branch, LONGEST_TITLE),
      body: body && cut(body, LONGEST_BODY),
    };
    const open = await this.find(branch, signal);
    if (open)
      return (await this.#call("PATCH", `/${open.number}`, pull, signal, keepsTitle ? { body: words.body } : words))
        .html_url;
    const { base } = await this.#origin.branches(signal);
    try {
      return (await this.#call("POST", "", pull, signal, { ...words, head: branch, base })).html_url;
    } catch (error) {
      // Another process may have been first, or only the answer was lost.
      const made = await this.find(branch, signal).catch(() => undefined);
      if (!made) throw error;
      return made.html_url;
    }
  }

  async find(branch: string, signal: AbortSignal): Promise<z.output<typeof pull> | undefined> {
    const query = new URLSearchParams({ state: "open", head: `${this.#owner}:${branch}` });
    return (await this.#call("GET", `?${query}`, z.array(pull), signal)).find(({ head }) => head.ref === branch);
  }

  async #call<T>(method: string, path: string, shape: z.ZodType<T>, signal: AbortSignal, body?: object): Promise<T> {
    using limit = deadline(MINUTE);
    const response = await fetch(this.#pulls + path, {
      method,
      headers: {
        accept: "application/vnd.github+json",
        authorization: `Bearer ${this.#origin.address.token}`,
        "content-type": "application/json",
        "user-agent": "roundtable",
      },
      body: JSON.stringify(body),
      redirect: "manual",
      signal: AbortSignal.any([signal, limit.signal]),
    }).catch((error: Error) => {
      signal.throwIfAborted();
      const why = this.#origin.quote(explain(error.cause ?? error));
      throw new Problem(`${this.#pulls} did not answer: ${why}`, "Check the network and apiUrl, and try again.");
    });
    const answer: unknown = await response.json().catch(() => undefined);
    const wanted = shape.safeParse(answer);
    if (response.ok && wanted.success) return wanted.data;
    const { message = "The answer is not GitHub's", errors = [] } = refusal.safeParse(answer).data ?? {};
    const details = errors.flatMap((each) => (typeof each === "string" ? each : (each.message ?? [])));
    const said = this.#origin.quote([message, ...details].join(": "));
    throw new Problem(`${this.#pulls} answered ${response.status}: ${said}`, fixFor(response.status, said));
  }
}

function fixFor(status: number, said: string): string {
  if (status >= 500 || /rate limit/i.test(said)) return "Try again later.";
  if (status === 422) return "Put that right, or open the pull request by hand.";
  if (status < 400) return "Check the repository's url and apiUrl: it may have moved.";
  return "Give the repository a token that has not expired, and that may read and write its pull requests.";
}
