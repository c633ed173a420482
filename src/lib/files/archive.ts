import { strFromU8, unzipSync, zipSync } from "fflate";

export interface Entry {
  name: string;
  /** Unpacked, as the archive states it. No more than that is ever inflated. */
  size: number;
}

const MOST_MEGABYTES = 200;

/** A zip in memory. Nothing is inflated until it is asked for. Errors complete "It was skipped because". */
export class Archive {
  readonly entries: Entry[] = [];
  readonly #bytes: Uint8Array;
  readonly #names: Set<string>;
  #preloaded: Record<string, Uint8Array> = {};

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
    this.#inflate((entry) => {
      this.entries.push(entry);
      return false;
    });
    this.#names = new Set(this.entries.map(({ name }) => name));
  }

  has(name: string): boolean {
    return this.#names.has(name);
  }

  /** Empty for an entry that is not there. */
  bytes(name: string): Uint8Array {
    if (!this.has(name)) return new Uint8Array();
    return this.#preloaded[name] ?? this.unpack((entry) => entry.name === name)[name] ?? new Uint8Array();
  }

  text(name: string): string {
    return strFromU8(this.bytes(name));
  }

  /** A copy of the zip, with these texts in place of its own. */
  with(texts: [name: string, text: string][]): Buffer {
    const files = this.unpack(() => true);
    for (const [name, text] of texts) files[name] = Buffer.from(text);
    const { buffer, byteOffset, length } = zipSync(files, { level: 0 });
    return Buffer.from(buffer, byteOffset, length);
  }

  /** For reading many entries: each unpacking goes through the whole directory. */
  preload(wanted: (entry: Entry) => boolean): void {
    this.#preloaded = this.unpack(wanted);
  }

  unpack(wanted: (entry: Entry) => boolean): Record<string, Uint8Array> {
    this.checkSize(wanted);
    return this.#inflate(wanted);
  }

  checkSize(wanted: (entry: Entry) => boolean = () => true): void {
    const megabytes = Math.ceil(this.entries.filter(wanted).reduce((sum, { size }) => sum + size, 0) / 2 ** 20);
    if (megabytes <= MOST_MEGABYTES) return;
    throw new Error(`it unpacks to ${megabytes} MB, and the limit is ${MOST_MEGABYTES}; take it in parts`);
  }

  #inflate(wanted: (entry: Entry) => boolean): Record<string, Uint8Array> {
    try {
      return unzipSync(this.#bytes, { filter: ({ name, originalSize }) => wanted({ name, size: originalSize }) });
    } catch (cause) {
      throw new Error("the file is damaged or needs a password", { cause });
    }
  }
}
