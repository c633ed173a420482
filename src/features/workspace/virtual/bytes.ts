// just-bash's text tools read UTF-8, spoil any other byte and drop a byte order mark.
// So such a byte passes through them as a private-use character.
import { isUtf8 } from "node:buffer";
import {
  Bash,
  type ByteString,
  type ExecResult,
  MountableFs,
  type ResolvedCommandContext,
  stdoutAsBytes,
  unsafeBytesFromLatin1,
} from "just-bash";
import { bytesResult, filesAmong, stdinOf } from "./tool.ts";

const FIRST_STAND_IN = 0xf700;
const STAND_IN = /[\uf700-\uf7ff]/;
const ONE_CHARACTER = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g;

export function standIn(byte: number): string {
  return String.fromCharCode(FIRST_STAND_IN + byte);
}

export function toText(bytes: Uint8Array): string {
  return Buffer.from(bytes)
    .toString("latin1")
    .replace(ONE_CHARACTER, (found) => {
      const sequence = Buffer.from(found, "latin1");
      const text = sequence.toString();
      return isUtf8(sequence) && text !== "\ufeff" && !STAND_IN.test(text) ? text : [...sequence].map(standIn).join("");
    });
}

export function toBytes(text: string): Buffer {
  const bytes = Buffer.from(text)
    .toString("latin1")
    .replace(/\xef[\x9c-\x9f][\x80-\xbf]/g, (found) =>
      String.fromCharCode(Buffer.from(found, "latin1").toString().charCodeAt(0) - FIRST_STAND_IN),
    );
  return Buffer.from(bytes, "latin1");
}

export type Writing = Parameters<MountableFs["writeFile"]>;

export function contentOf(...[, content, options]: Writing): Buffer {
  if (typeof content !== "string") return Buffer.from(content);
  return Buffer.from(content, typeof options === "string" ? options : options?.encoding);
}

class TextFs extends MountableFs {
  override async readFile(path: string): Promise<string> {
    return toText(await super.readFileBuffer(path));
  }

  override async readFileBuffer(path: string): Promise<Buffer> {
    return Buffer.from(await this.readFile(path));
  }

  override async readFileBytes(path: string): Promise<ByteString> {
    return unsafeBytesFromLatin1((await this.readFileBuffer(path)).toString("latin1"));
  }

  override writeFile(...args: Writing): Promise<void> {
    return super.writeFile(args[0], toBytes(contentOf(...args).toString()));
  }

  override appendFile(...args: Writing): Promise<void> {
    return super.appendFile(args[0], toBytes(contentOf(...args).toString()));
  }
}

/** Runs one of just-bash's text tools so that it passes on every byte that it is given. `run` is the quick way, for plain text. */
export async function runOnBytes(
  name: string,
  args: string[],
  context: ResolvedCommandContext,
  run?: (args: string[]) => Promise<ExecResult>,
): Promise<ExecResult> {
  const stdin = stdinOf(context);
  const inputs = [stdin, ...(await filesAmong(args, context)).values()];
  if (run && inputs.every((bytes) => isUtf8(bytes) && !bytes.includes("\ufeff")) && !STAND_IN.test(args.join()))
    return run(args);
  const { fs, cwd, exportedEnv: env, limits } = context;
  const bash = new Bash({ fs: new TextFs({ base: fs }), cwd, env, executionLimits: limits, defenseInDepth: false });
  const result = await bash.exec(name, { args, stdin: toText(stdin) });
  const stdout = toBytes(Buffer.from(String(stdoutAsBytes(result)), "latin1").toString());
  return { ...bytesResult(stdout), stderr: result.stderr, exitCode: result.exitCode };
}
