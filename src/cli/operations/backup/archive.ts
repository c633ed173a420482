import { createReadStream, createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import { createGunzip, createGzip } from "node:zlib";
import tar, { type Header } from "tar-stream";

export interface Entry {
  header: Partial<Header> & Pick<Header, "name" | "type">;
  /** A file's bytes, exactly `header.size` of them. They must be read before the next entry is asked for. */
  body?: AsyncIterable<Uint8Array>;
}

/** Writes a new .tar.gz that only this user can read. */
export async function writeArchive(path: string, entries: AsyncIterable<Entry>): Promise<void> {
  const pack = tar.pack();
  async function fill(): Promise<void> {
    for await (const { header, body } of entries) {
      if (body) await pipeline(body, pack.entry(header));
      else await promisify((done: (error?: Error | null) => void) => pack.entry(header, done))();
    }
    pack.finalize();
  }
  const file = createWriteStream(path, { flags: "wx", mode: 0o600, flush: true });
  // The default level takes four times as long, for a file that is a tenth smaller.
  const gzip = createGzip({ level: 3 });
  await Promise.all([pipeline(pack, gzip, file), fill().catch((error: Error) => pack.destroy(error))]);
}

/** Throws, at the latest after the last entry, if the file is cut short or its checksum is wrong. */
export async function* readArchive(path: string): AsyncGenerator<Required<Entry> & { header: Header }> {
  const extract = tar.extract();
  const read = pipeline(createReadStream(path), createGunzip(), extract);
  // The loop below fails with the same error.
  read.catch(() => {});
  for await (const entry of extract) {
    yield { header: entry.header, body: entry as AsyncIterable<Uint8Array> };
    entry.resume();
  }
  await read;
}
