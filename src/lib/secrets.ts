import { unescape as decodeLeniently } from "node:querystring";

export const MASK = "[secret]";
/** Shorter values are placeholders such as `ollama`, and masking them would damage ordinary text. */
export const SHORTEST_SECRET = 8;
const SECRET_NAME =
  /key|token|secret|passw|credential|authorization|cookie|^(access|refresh)$|(^|[_-])(pat|pass|auth)$|_pwd$/i;
/** These name where a secret is, or whose it is. */
const POINTER_NAME = /_(file|path|dir|id|url)$|^GOOGLE_APPLICATION_CREDENTIALS$/i;

/** The bot's credentials, so that they can be masked wherever text leaves for a model, a chat or a log. */
export class Secrets {
  /** Longest first, so that a secret which contains another is masked whole. */
  #values: string[] = [];
  readonly #news: (() => string[]) | undefined;
  #isFresh = false;

  /** `news` gives further secrets. It is asked before anything is masked, once for each stretch of synchronous work. */
  constructor(news?: () => string[]) {
    this.#news = news;
  }

  add(secret: string | null | undefined): void {
    const value = secret?.replace(/^(Bearer|Basic|Bot|token) /i, "").trim();
    if (!value || value.length < SHORTEST_SECRET || this.#values.includes(value)) return;
    const spellings = [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value.toWellFormed())];
    this.#values = [...new Set([...this.#values, ...spellings])].sort((a, b) => b.length - a.length);
  }

  /** Adds each value, at any depth, whose name marks it as a credential, and the password of each URL. */
  collect(settings: unknown): void {
    if (typeof settings !== "object" || settings === null) return;
    for (const [name, value] of Object.entries(settings)) {
      if (typeof value !== "string") {
        this.collect(value);
        continue;
      }
      if (SECRET_NAME.test(name) && !POINTER_NAME.test(name)) this.add(value);
      const url = URL.parse(value);
      if (url) this.#collectFromUrl(url);
    }
  }

  redact(text: string): string {
    return mask(text, this.#current());
  }

  /** For text that is still growing: also withholds an ending that may be the start of a secret. */
  redactDraft(text: string): string {
    const masked = this.redact(text);
    const longest = this.#values[0]?.length ?? 0;
    for (let start = Math.max(0, masked.length - longest); start < masked.length; start++) {
      const ending = masked.slice(start);
      if (this.#values.some((value) => value.startsWith(ending))) return masked.slice(0, start);
    }
    return masked;
  }

  /** Latin-1 maps bytes to characters one to one, so a file without a secret comes back unchanged. */
  redactBytes(bytes: Uint8Array): Buffer {
    const asBytes = this.#current().map((value) => Buffer.from(value).toString("latin1"));
    return Buffer.from(mask(Buffer.from(bytes).toString("latin1"), asBytes), "latin1");
  }

  #current(): string[] {
    if (this.#news && !this.#isFresh) {
      this.#isFresh = true;
      queueMicrotask(() => {
        this.#isFresh = false;
      });
      for (const secret of this.#news()) this.add(secret);
    }
    return this.#values;
  }

  #collectFromUrl({ protocol, username, password, searchParams }: URL): void {
    this.collect(Object.fromEntries(searchParams));
    if (!password) return;
    this.add(password);
    this.add(decodeLeniently(password));
    // A password that is too short to be masked alone is still masked where a URL shows it.
    if (password.length < SHORTEST_SECRET) this.add(`${protocol}//${username}:${password}@`);
  }
}

function mask(text: string, values: string[]): string {
  return values.reduce((masked, value) => masked.replaceAll(value, MASK), text);
}
