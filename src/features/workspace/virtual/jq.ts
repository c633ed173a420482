// The real jq, in WebAssembly. Its package takes one text and trims the output, so jq's system calls are answered here.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { bytesResult, filesAmong, stdinOf, type Tool, Unsupported } from "./tool.ts";

type SystemCall = (...args: number[]) => number;

/** Node's types lack it. */
declare const WebAssembly: {
  Module: new (bytes: Buffer) => object;
  Instance: new (module: object, imports: object) => { exports: object };
  Memory: new () => { buffer: ArrayBuffer };
};

const FIRST_FILE = 100;
const NO_SUCH_FILE = -44;

let compiled: object | undefined;

export const jq: Tool = async (args, context) => {
  if (args.some((word) => /\b(strf)?localtime\b/.test(word)))
    throw new Unsupported("local time is not supported; use date");
  if (args.includes("--")) throw new Unsupported("-- is not supported");
  const { loadJq } = await import("jq-wasm");
  compiled ??= new WebAssembly.Module(readFileSync(createRequire(import.meta.url).resolve("jq-wasm/jq.wasm")));
  const module = compiled;
  const files = (await filesAmong(args, context)).set("/dev/stdin", stdinOf(context));
  const variables = Object.entries(context.exportedEnv ?? {}).map(([name, value]) => Buffer.from(`${name}=${value}\0`));
  const unread = new Map([[0, stdinOf(context)]]);
  const written: Buffer[][] = [[], [], []];
  let size = 0;
  let memory: { buffer: ArrayBuffer };
  const heap = (): Buffer => Buffer.from(memory.buffer);

  /** Passes each buffer of a readv or writev to `move`, and reports the bytes moved. */
  function transfer(list: number, count: number, total: number, move: (buffer: Buffer) => number): number {
    let moved = 0;
    for (let at = list; at < list + 8 * count; at += 8) {
      const start = heap().readUInt32LE(at);
      moved += move(heap().subarray(start, start + heap().readUInt32LE(at + 4)));
    }
    heap().writeUInt32LE(moved, total);
    return 0;
  }

  const calls: Record<string, (original: SystemCall, ...args: [number, number, number, number]) => number> = {
    ___syscall_openat(_, _folder, name) {
      const content = files.get(heap().toString("utf8", name, heap().indexOf(0, name)));
      const fd = FIRST_FILE + unread.size;
      if (content) unread.set(fd, content);
      return content ? fd : NO_SUCH_FILE;
    },
    ___syscall_fstat64: (original, fd, stats) => original(fd < FIRST_FILE ? fd : 0, stats),
    _fd_close: () => 0,
    _fd_read: (_, fd, list, count, total) =>
      transfer(list, count, total, (buffer) => {
        const rest = unread.get(fd) ?? Buffer.alloc(0);
        unread.set(fd, rest.subarray(buffer.length));
        return rest.copy(buffer);
      }),
    _fd_write: (_, fd, list, count, total) =>
      transfer(list, count, total, (buffer) => {
        size += buffer.length;
        if (size > context.limits.maxOutputSize) throw new Error("the output is too large");
        written[fd]?.push(Buffer.from(buffer));
        return buffer.length;
      }),
    _environ_sizes_get(_, count, length) {
      heap().writeUInt32LE(variables.length, count);
      heap().writeUInt32LE(Buffer.concat(variables).length, length);
      return 0;
    },
    _environ_get(_, list, texts) {
      variables.reduce((at, variable, index) => {
        heap().writeUInt32LE(at, list + 4 * index);
        return at + variable.copy(heap(), at);
      }, texts);
      return 0;
    },
  };

  const program = await loadJq({
    instantiateWasm(imports, done) {
      for (const table of Object.values(imports) as Record<string, SystemCall>[]) {
        for (const [key, original] of Object.entries(table)) {
          const call = calls[original.name];
          if (call) table[key] = (a = 0, b = 0, c = 0, d = 0) => call(original, a, b, c, d);
        }
      }
      const instance = new WebAssembly.Instance(module, imports);
      memory = Object.values(instance.exports).find((value) => value instanceof WebAssembly.Memory) as typeof memory;
      done(instance, module);
    },
  });
  // The package has asked for the version, and will add a file's name to the arguments, which -L takes up.
  written[1] = [];
  const { exitCode } = program.raw("", "-L", args);
  return { ...bytesResult(Buffer.concat(written[1])), stderr: Buffer.concat(written[2] ?? []).toString(), exitCode };
};
