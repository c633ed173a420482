import { existsSync } from "node:fs";
import { readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { checkSize } from "../../lib/contents/limits.ts";
import { writeWhole } from "../../lib/files/write-whole.ts";
import { explain } from "../../lib/problem.ts";
import { MINUTE, SECOND } from "../../lib/time.ts";
import type { Attachment } from "./input.ts";

const TRIES = 3;

/** Files as they were sent, from their message's arrival until a turn has read them. Every process shares the folder. */
export class Downloads {
  readonly #folder: string;
  readonly #underWay = new Map<string, Promise<string>>();

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** The file's path. It is downloaded unless it is there already. */
  get(name: string, file: Attachment): Promise<string> {
    const download = this.#underWay.get(name) ?? this.#download(name, file).finally(() => this.#underWay.delete(name));
    this.#underWay.set(name, download);
    return download;
  }

  remove(name: string): Promise<void> {
    return rm(join(this.#folder, name), { force: true });
  }

  /** `wanted` is asked after the folder is listed, so that a file which arrives meanwhile is safe. */
  async keepOnly(wanted: () => Promise<string[]>): Promise<void> {
    const names = await readdir(this.#folder).catch(() => []);
    const kept = new Set(await wanted());
    // After a dot comes what `writeWhole` adds while it writes.
    for (const name of names) if (!kept.has(name.replace(/\..*/, ""))) await this.remove(name);
  }

  async #download(name: string, { url, size, uploaded }: Attachment): Promise<string> {
    checkSize(size);
    const path = join(this.#folder, name);
    if (uploaded) await writeWhole(path, await readFile(uploaded));
    for (let tries = 1; !existsSync(path); tries++) {
      try {
        const response = await fetch(url, { signal: AbortSignal.timeout(MINUTE) });
        if (!response.ok) throw new Error(`HTTP ${response.status}`);
        await writeWhole(path, response.body ?? "");
      } catch (cause) {
        if (tries >= TRIES) throw new Error(`it could not be downloaded (${explain(cause)}); send it again`, { cause });
        await sleep(SECOND);
      }
    }
    return path;
  }
}
