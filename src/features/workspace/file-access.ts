// What the tools that read, write and send files have in common.
import { isUtf8 } from "node:buffer";
import { z } from "zod";
import type { Core } from "../../core/core.ts";
import type { Call } from "../../core/tool.ts";
import type { Contents, View } from "../../lib/contents/formats/format.ts";
import type { Reading } from "../../lib/contents/helpers.ts";
import { Workspace } from "../../lib/files/confined.ts";
import { explain } from "../../lib/problem.ts";

// A list that is sent as JSON text must not become a file's name.
export const path = z.string().refine((text) => !/^\[".*"\]$|^\{".*\}$/.test(text), "Give one path, as text");

export function workspaceOf({ workspaces, secrets }: Core<"chat" | "workspace">, { turn }: Call): Workspace {
  return new Workspace(workspaces.of(turn.conversation.scope).workDir, (text) => secrets.redact(text));
}

export function isPlainText(bytes: Buffer): boolean {
  return !bytes.includes(0) && isUtf8(bytes) && bytes.toString("latin1", 0, 5) !== "%PDF-";
}

export function readingFor({ signal, turn }: Call): Reading {
  return { signal, scope: turn.conversation.id };
}

export async function contentsIn(path: string, bytes: Buffer, call: Call, view?: View): Promise<Contents> {
  const { needsDecoding } = await import("../../lib/contents/formats/table.ts");
  if (!view && isPlainText(bytes) && !needsDecoding(path, bytes)) return { kind: "text", text: bytes.toString() };
  const { contentsOfBytes } = await import("../../lib/contents/contents.ts");
  return contentsOfBytes(path, bytes, readingFor(call), view).catch((cause: unknown) => {
    throw new Error(`${path} was not read, because ${explain(cause)}.`, { cause });
  });
}
