// Cookies and local storage, kept in one file. Each tab has a copy of its own, and writes back only what it has changed, so
// that two conversations do not undo each other's logins. Unlike Chromium's own profile, this keeps session cookies too.
import { readFile } from "node:fs/promises";
import pLimit from "p-limit";
import type { Cookie, Page } from "playwright-core";
import { writeWhole } from "../files/write-whole.ts";

export interface State {
  cookies: Cookie[];
  /** The one that changed last comes last. */
  origins: { origin: string; localStorage: { name: string; value: string }[]; wasActedOn?: boolean }[];
}

/** Each site's local storage costs a new tab a page load, and a site that was only read seldom has a login there. */
const MOST_SITES = { actedOn: 20, onlyRead: 3 };

export class Logins {
  readonly #file: string;
  readonly #inTurn = pLimit(1);

  constructor(file: string) {
    this.#file = file;
  }

  async read(): Promise<State> {
    try {
      return JSON.parse(await readFile(this.#file, "utf8"));
    } catch (cause) {
      if ((cause as NodeJS.ErrnoException).code === "ENOENT") return { cookies: [], origins: [] };
      throw new Error(`The stored logins cannot be read. Delete ${this.#file}, and sign in again.`, { cause });
    }
  }

  /** Stores what differs between two states of one tab, and gives all that is then stored. */
  merge(before: State, after: State): Promise<State> {
    return this.#inTurn(async () => {
      const stored = await this.read();
      const merged = {
        cookies: withChanges(
          stored.cookies,
          before.cookies,
          after.cookies,
          ({ domain, path, name }) => `${domain} ${path} ${name}`,
        ),
        origins: latestOf(withChanges(stored.origins, before.origins, after.origins, ({ origin }) => origin)),
      };
      if (JSON.stringify(merged) !== JSON.stringify(stored)) await writeWhole(this.#file, JSON.stringify(merged));
      return merged;
    });
  }
}

/** Playwright's own `storageState` would load a page for every site that the tab has ever had. */
export async function withStorageOf(
  pages: Page[],
  known: State["origins"],
  isActing: boolean,
): Promise<State["origins"]> {
  const all = new Map(known.map((each) => [each.origin, each]));
  for (const page of pages) {
    const [origin, entries] = await page
      .evaluate<[string, [string, string][]]>("[location.origin, Object.entries(localStorage).sort()]")
      .catch(() => []);
    if (!origin) continue;
    const localStorage = entries.map(([name, value]) => ({ name, value }));
    if (localStorage.length === 0) all.delete(origin);
    else all.set(origin, { origin, localStorage, wasActedOn: isActing || all.get(origin)?.wasActedOn });
  }
  return [...all.values()];
}

function latestOf(origins: State["origins"]): State["origins"] {
  return [
    ...origins.filter(({ wasActedOn }) => wasActedOn).slice(-MOST_SITES.actedOn),
    ...origins.filter(({ wasActedOn }) => !wasActedOn).slice(-MOST_SITES.onlyRead),
  ];
}

function withChanges<Item>(stored: Item[], before: Item[], after: Item[], keyOf: (item: Item) => string): Item[] {
  const [all, old, now] = [stored, before, after].map((items) => new Map(items.map((item) => [keyOf(item), item]))) as [
    Map<string, Item>,
    Map<string, Item>,
    Map<string, Item>,
  ];
  for (const key of old.keys()) if (!now.has(key)) all.delete(key);
  for (const [key, item] of now) {
    if (JSON.stringify(item) === JSON.stringify(old.get(key))) continue;
    all.delete(key);
    all.set(key, item);
  }
  return [...all.values()];
}
