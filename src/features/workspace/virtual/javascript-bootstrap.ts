// The JavaScript that runs before each program. It has the bridge do what the engine does otherwise than Node.

const START = `
const { Date } = globalThis, bridge = globalThis.tools.call;
delete globalThis.tools;
process.argv.unshift("node");
function ask(...call) {
  const { value, code, message } = bridge(call);
  if (code) throw Object.assign(new Error(message), { code });
  return value;
}
globalThis.__unawaited = { set promise(value) {
  if (value instanceof Promise) value.catch((error) => { console.error(error); process.exit(1); });
} };
Object.defineProperty(process, "exitCode", { set(code) {
  if (code) throw new Error("process.exitCode is not supported; call process.exit(" + code + ")");
} });`;

/** The engine's own functions ignore their options. */
const FILES = `
const fs = require("fs"), { resolve, join } = require("path"), plain = { ...fs };
const optionsOf = (given) => (typeof given === "string" ? { encoding: given } : (given ?? {}));
const writer = (usual) => (path, data, given) => {
  const { flag = usual, encoding } = optionsOf(given);
  if (typeof path !== "string" || !(typeof data === "string" || data instanceof Buffer || ArrayBuffer.isView(data))) {
    throw new TypeError("A file is written by its path, from a string or a Buffer");
  }
  const flags = ["O_WRONLY", ...({ w: ["O_CREAT", "O_TRUNC"], a: ["O_CREAT", "O_APPEND"] }[flag[0]] ?? [])];
  if (flag.includes("x")) flags.push("O_EXCL");
  const isText = typeof data === "string";
  const bytes = isText || data instanceof Buffer ? data : Buffer.from(new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
  ask("writeFile", resolve(path), flags, isText ? data : bytes.toString("base64"), isText ? (encoding ?? "utf8") : "base64");
};
const mended = {
  writeFile: writer("w"),
  appendFile: writer("a"),
  readFile(path, given) {
    const { encoding } = optionsOf(given);
    if (path === 0 || path === "/dev/stdin") throw new Error("Standard input is not supported; read a file");
    if (!encoding) return plain.readFileSync(path);
    const pieces = [];
    do pieces.push(ask("readText", resolve(path), encoding, pieces.length));
    while (pieces.at(-1));
    return pieces.join("");
  },
  stat(path) {
    const stats = plain.statSync(path), mtime = new Local(stats.mtime);
    return { ...stats, mtime, mtimeMs: +mtime, isFile: () => stats.isFile, isDirectory: () => stats.isDirectory };
  },
  readdir(path, given) {
    const { withFileTypes, recursive } = optionsOf(given);
    return plain.readdirSync(path).flatMap((name) => {
      const stats = (withFileTypes || recursive) && mended.stat(join(path, name));
      const within = recursive && stats.isDirectory() ? mended.readdir(join(path, name), given) : [];
      return withFileTypes ? [{ ...stats, name, parentPath: path }, ...within] : [name, ...within.map((inner) => join(name, inner))];
    });
  },
  copyFile(from, to, mode) {
    if (mode) throw new Error("The mode of copyFile is not supported");
    plain.copyFileSync(from, to);
  },
};
for (const [name, call] of Object.entries(mended)) {
  fs[name + "Sync"] = call;
  fs.promises[name] = async (...args) => call(...args);
}`;

/** The engine prints JSON, in which a Map is empty, and holds it until the end. */
const CONSOLE = `
function describe(value, above = []) {
  const members = (list) => [...list].map((member) => describe(member, [...above, value]));
  if (typeof value === "string" || typeof value === "number") return [typeof value, String(value)];
  if (typeof value === "function") return ["", "[Function: " + value.name + "]"];
  if (typeof value !== "object" || value === null || value instanceof RegExp || value instanceof Error) {
    return ["", String(value) + (typeof value === "bigint" ? "n" : "")];
  }
  if (/^(Map|Set) Iterator$/.test(value[Symbol.toStringTag])) throw new Error("Printing an iterator is not supported; spread it");
  if (above.includes(value)) return ["", "[Circular]"];
  if (value instanceof Date) return ["", value.toJSON() ?? "Invalid Date"];
  if (value instanceof Buffer) return ["Buffer", value.toString("hex")];
  const kind = [Array, Set, Map].find((type) => value instanceof type);
  return kind ? [kind.name, "", members(value)] : ["Object", value.constructor?.name ?? "Object", members(Object.entries(value))];
}
for (const name of ["log", "info", "debug", "dir", "warn", "error"]) {
  const stream = name === "warn" || name === "error" ? "stderr" : "stdout";
  console[name] = (...values) => void ask("log", stream, values.map((value) => describe(value)));
}
for (const stream of ["stdout", "stderr"]) {
  process[stream] = { write: (data) => !ask("print", Buffer.from(data).toString("base64"), stream) };
}`;

/** The engine has no locales, and its local time is the machine's. */
const CLOCK = `
const timeZone = process.env.TZ || "UTC", Plain = Date, offsets = new Map(), QUARTER = 900000;
function offsetAt(time) {
  if (timeZone === "UTC" || Number.isNaN(time)) return 0;
  const key = Math.floor(time / QUARTER);
  if (!offsets.has(key)) {
    const [, sign, hours = 0, minutes = 0] = /([+-])(\\d+):(\\d+)/.exec(ask("zoneName", time, timeZone, "longOffset")) ?? [];
    offsets.set(key, (sign === "-" ? -60000 : 60000) * (hours * 60 + +minutes));
  }
  return offsets.get(key);
}
const onWall = (date) => new Plain(+date + offsetAt(+date));
function fromWall(wall) {
  const [before, after] = [-1, 1].map((days) => offsetAt(wall + days * 86400000));
  return wall - (offsetAt(wall - before) !== before && offsetAt(wall - after) === after ? after : before);
}
const Local = class Date extends Plain {
  constructor(...args) {
    super(...(args.length > 1 ? [fromWall(Plain.UTC(...args))] : typeof args[0] === "string" ? [Local.parse(args[0])] : args));
  }
  static parse(text) {
    const hasZone = /^\\d{4}(-\\d\\d){0,2}$|:\\d\\d[\\d.]* ?(Z|UTC|GMT|[ECMP][SD]T|[+-]\\d\\d)/.test(text);
    return hasZone ? Plain.parse(text) : fromWall(Plain.parse(text + (/\\dT\\d/.test(text) ? "Z" : " GMT")));
  }
};
const proto = Object.create(null);
for (const unit of ["FullYear", "Month", "Date", "Day", "Hours", "Minutes"]) {
  proto["get" + unit] = function () { return onWall(this)["getUTC" + unit](); };
  proto["set" + unit] = function (...values) { return this.setTime(fromWall(onWall(this)["setUTC" + unit](...values))); };
}
proto.getTimezoneOffset = function () { return 0 - offsetAt(+this) / 60000; };
proto.toDateString = function () { return onWall(this).toUTCString().replace(/, (\\d+) (\\w+) (\\d+).*/, " $2 $1 $3"); };
proto.toTimeString = function () {
  const name = (style) => ask("zoneName", +this, timeZone, style);
  return onWall(this).toISOString().slice(11, 19) + " " + name("longOffset").replace(":", "").padEnd(4, "+").padEnd(8, "0") + " (" + name("long") + ")";
};
proto.toString = function () { return Number.isNaN(+this) ? "Invalid Date" : this.toDateString() + " " + this.toTimeString(); };
for (const method of ["toLocaleDateString", "toLocaleTimeString"]) {
  proto[method] = function (locales, options) { return Number.isNaN(+this) ? "Invalid Date" : ask("date", method, +this, locales ?? "en-US", { timeZone, ...options }); };
}
Object.defineProperties(Local.prototype, Object.getOwnPropertyDescriptors(proto));
globalThis.__Date = Local;`;

const NOT_CODE = /"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\])*`|\/\/[^\n]*|\/\*.*?\*\//.source;
const AT_STATEMENT = /(?<=(?:^|[;{}]|(?:[\w)\]"'`]|\/\/[^\n]*)\n)\s*)/.source;

/** It is one line, so that a program's line numbers hardly move. */
export const BOOTSTRAP = `(() => {${START}${FILES}${CONSOLE}${CLOCK}})();`.replace(/\n\s*/g, " ");

/**
 * The engine takes a shebang for a syntax error, and its `Date` cannot be replaced, only hidden.
 * It says nothing of a promise that fails unawaited, so a statement that makes one hands it over.
 */
export function forEngine(program: string): string {
  const names = [...program.matchAll(/\basync (?:function )?(\w+) ?\(|(\w+) ?[=:] ?async\b/g)].map(
    ([, a, b]) => a ?? b,
  );
  const calls = [
    ...names.filter((name) => name !== "function"),
    "then",
    "finally",
    String.raw`(?:Promise|promises)\.\w+`,
  ];
  const start = String.raw`(?=\(async\b|new Promise\b|(?:\w+(?:\([^()\n]*\))?\s*\.)*(?:${calls.join("|")})\()`;
  const watched = program
    .replace(/^#!/, "//")
    .replace(
      new RegExp(`(${NOT_CODE})|(?=[\\w(])${AT_STATEMENT}${start}`, "gs"),
      (_, text) => text ?? "__unawaited.promise = ",
    );
  return `const Date = __Date; ${watched}`;
}
