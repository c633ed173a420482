import { closeSync, ftruncateSync, mkdirSync, openSync, writeSync } from "node:fs";
import { open } from "node:fs/promises";
import { dirname } from "node:path";
import type { Redact } from "../../lib/files/pages.ts";
import { MARGIN } from "./running/output.ts";

/** A log that grows past this starts again, so that a command that never stops talking cannot fill the disk. */
const LARGEST_LOG = 20 * 2 ** 20;

/** Writes a background command's output where any process can read it. */
export function openLog(path: string): Disposable & { write(text: string): void } {
  mkdirSync(dirname(path), { recursive: true });
  const fd = openSync(path, "a", 0o600);
  let size = 0;
  let recent = "";
  return {
    write(text) {
      recent = (recent + text).slice(-8 * MARGIN);
      const isFull = size + text.length > LARGEST_LOG;
      try {
        if (isFull) ftruncateSync(fd);
        size = (isFull ? 0 : size) + writeSync(fd, isFull ? recent : text);
      } catch {
        // A full disk costs the log, and not the command.
      }
    },
    [Symbol.dispose]: () => closeSync(fd),
  };
}

/** The last characters, without secrets. */
export async function tailOf(path: string, characters: number, redact: Redact): Promise<string> {
  await using file = await open(path).catch(() => undefined);
  if (!file) return "";
  const { size } = await file.stat();
  const length = Math.min(size, 3 * characters + MARGIN);
  const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, size - length);
  const text = redact(buffer.toString("utf8", 0, bytesRead)).trimEnd();
  return text.length > characters ? `…${text.slice(-characters).toWellFormed()}` : text;
}
