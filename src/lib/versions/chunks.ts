import { hash } from "node:crypto";

const SMALLEST = 64 * 2 ** 10;
const LARGEST = 512 * 2 ** 10;
/** A random number for each byte. Other numbers would move the cuts, and stored chunks would not be used again. */
const GEAR = Int32Array.from({ length: 256 }, (_, byte) => hash("sha256", String(byte), "buffer").readInt32LE());

/** Cuts where a rolling hash of the content says, so that an insertion changes only the chunks around it. */
export function* chunksOf(bytes: Buffer): Generator<Buffer> {
  let start = 0;
  do {
    const end = nextCut(bytes, start);
    yield bytes.subarray(start, end);
    start = end;
  } while (start < bytes.length);
}

function nextCut(bytes: Buffer, start: number): number {
  const limit = Math.min(start + LARGEST, bytes.length);
  let rolling = 0;
  for (let at = start + SMALLEST; at < limit; at++) {
    rolling = ((rolling << 1) + (GEAR[bytes[at] as number] as number)) | 0;
    if (rolling >>> 16 === 0) return at + 1;
  }
  return limit;
}

/** The name of the file that lists a version's chunks, one hash a line. A version that is stored whole has none. */
export function listOf(id: string): string {
  return `${id}.chunks`;
}
