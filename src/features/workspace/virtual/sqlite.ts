// `sqlite3` on SQLite in WebAssembly. just-bash's own rounds long numbers, ignores arguments and takes no lock.
import { createRequire } from "node:module";
import { locks } from "node:worker_threads";
import type { ResolvedCommandContext } from "just-bash";
import { print, type Style, setMode, type Value } from "./sqlite-output.ts";
import { stdinOf, type Tool, Unsupported } from "./tool.ts";

interface Statement {
  step(): boolean;
  get(parameters: null, options: { useBigInt: true }): Value[];
  getColumnNames(): string[];
  getSQL(): string;
  run(values: Value[]): void;
}

interface Database {
  iterateStatements(sql: string): Iterable<Statement>;
  prepare(sql: string): Statement;
  run(sql: string): void;

  export(): Uint8Array;
  close(): void;
}

let engine: Promise<{ Database: new (bytes: Uint8Array) => Database }> | undefined;

export const sqlite3: Tool = async (args, context) => {
  const { fs, cwd } = context;
  const [inputs, operands, rest]: [string[], string[], string[]] = [[], [], [...args]];
  const style: Style = { mode: "list", separator: "|", nullText: "" };
  let isReadOnly = false;
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const option = /^--?([a-z]+)$/.exec(word)?.[1];
    if (!option) operands.push(word);
    else if (option === "cmd") inputs.push(rest.shift() ?? "");
    else if (option === "separator") style.separator = rest.shift() ?? "";
    else if (option === "nullvalue") style.nullText = rest.shift() ?? "";
    else if (/^(no)?headers?$/.test(option)) style.headers = !option.startsWith("no");
    else if (option === "readonly") isReadOnly = true;
    else if (option === "version") operands.splice(0, operands.length, ":memory:", "select sqlite_version()");
    else if (option !== "bail" && option !== "batch") setMode(style, option);
  }
  const [name = ":memory:", ...statements] = operands;
  inputs.push(...(statements.length > 0 ? statements : [stdinOf(context).toString()]));
  const path = name === ":memory:" || name === "" ? undefined : fs.resolvePath(cwd, name);
  const stored = async (): Promise<Buffer> =>
    Buffer.from(path && (await fs.exists(path)) ? await fs.readFileBuffer(path) : []);
  engine ??= createRequire(import.meta.url)("sql.js")() as NonNullable<typeof engine>;
  const { Database } = await engine;

  // The file is read and written whole, so the shell's threads take turns.
  using _ = path ? await lock(path) : undefined;
  if (path && (await fs.stat(`${path}-wal`).catch(() => undefined))?.size) {
    throw new Unsupported(`part of ${name} is in ${name}-wal, which cannot be read here`);
  }
  const before = await stored();
  const database = new Database(Uint8Array.from(before));
  const lines: string[] = [];
  const run = sessionOn(database, style, context, lines);
  let stderr = "";
  try {
    if (isReadOnly) database.run("pragma query_only = on");
    for (const input of inputs) await run(input);
  } catch (error) {
    if (error instanceof Unsupported) {
      database.close();
      throw error;
    }
    stderr = `Error: ${(error as Error).message}\n`;
  }
  // This ends a transaction that was left open, and is no error if there is none.
  database.run("savepoint last; rollback");
  const after = database.export();
  database.close();
  if (path && !before.equals(after)) {
    if (before.equals(await stored())) await fs.writeFile(path, after);
    else stderr += `Error: ${name} was changed by someone else meanwhile, so nothing was saved. Run it again.\n`;
  }
  return { stdout: lines.map((line) => `${line}\n`).join(""), stderr, exitCode: Number(stderr !== "") };
};

/** The work cannot be done in the lock's callback, where just-bash would deny it the files. */
function lock(name: string): Promise<Disposable> {
  return new Promise((granted) =>
    locks.request(name, () => new Promise<void>((unlock) => granted({ [Symbol.dispose]: unlock }))),
  );
}

/** Gives the function that runs one input, and adds what it prints to `lines`. */
function sessionOn(database: Database, style: Style, context: ResolvedCommandContext, lines: string[]) {
  let hasQuit = false;

  /** A line that starts with a dot is a command, unless it is within a statement. */
  async function run(input: string): Promise<void> {
    let sql = "";
    for (const line of input.split("\n")) {
      if (hasQuit) return;
      if (line.startsWith(".") && /(^|;)\s*$/.test(sql.replace(/'[^']*'|--.*/g, ""))) {
        query(sql);
        sql = "";
        await command(
          ...(line.match(/"[^"]*"|'[^']*'|\S+/g) ?? []).map((word) =>
            word.replace(/^(["'])(.*)\1$/, "$2").replaceAll("\\t", "\t"),
          ),
        );
      } else sql += `${line}\n`;
    }
    query(sql);
  }

  function query(sql: string, shownAs = style): void {
    for (const statement of database.iterateStatements(sql)) {
      const [form] =
        /^\s*(attach|vacuum\s.*\binto)\b|'localtime'|'utc'/is.exec(statement.getSQL().replace(/--.*/g, "")) ?? [];
      if (form) throw new Unsupported(`${form.trim()} is not supported`);
      const rows: Value[][] = [];
      while (statement.step()) rows.push(statement.get(null, { useBigInt: true }));
      for (const line of print(statement.getColumnNames(), rows, shownAs)) lines.push(line);
    }
  }

  async function command(...[name, ...words]: string[]): Promise<void> {
    const [value = ""] = words;
    const list = (column: string, rest: string): void =>
      query(
        `select ${column} from sqlite_master where tbl_name like '${value.replaceAll("'", "''") || "%"}' and ${rest}`,
        { mode: "list", separator: "", nullText: "" },
      );
    if (name === ".import") await importCsv(words);
    else if (words.length > 1) throw new Unsupported(`${name} ${words.join(" ")} is not supported`);
    else if (name === ".mode") setMode(style, value);
    else if (name === ".headers" || name === ".header") style.headers = /^(on|yes|true|1)$/i.test(value);
    else if (name === ".separator") style.separator = value;
    else if (name === ".nullvalue") style.nullText = value;
    else if (name === ".read") await run(await read(value));
    else if (name === ".tables") list("name", "type in ('table', 'view') and name not like 'sqlite_%' order by 1");
    else if (name === ".schema") list("sql || ';'", "sql is not null");
    else if (name === ".quit" || name === ".exit") hasQuit = true;
    else if (name !== ".timeout" && name !== ".bail") throw new Unsupported(`${name} is not supported`);
  }

  async function importCsv(given: string[]): Promise<void> {
    const words = [...given];
    const skipAt = words.findIndex((word) => /^--?skip$/.test(word));
    const skipped = skipAt < 0 ? 0 : Number(words.splice(skipAt, 2)[1]);
    const [file, table, ...extra] = words.filter((word) => !/^--?csv$/.test(word));
    if (!file || !table || extra.length > 0) throw new Unsupported(".import takes [--csv] [--skip N] FILE TABLE");
    const { parse } = await import("csv-parse/sync");
    const delimiter = words.length > 2 ? "," : style.separator;
    const rows: string[][] = parse(await read(file), {
      delimiter,
      from: skipped + 1,
      bom: true,
      relax_quotes: true,
      record_delimiter: ["\r\n", "\n"],
      relax_column_count: true,
      skip_empty_lines: true,
    });
    const quote = (name: string): string => `"${name.replaceAll('"', '""')}"`;
    if (!database.prepare(`pragma table_info(${quote(table)})`).step()) {
      database.run(
        `create table ${quote(table)}(${rows
          .shift()
          ?.map((name) => `${quote(name)} TEXT`)
          .join(", ")})`,
      );
    }
    const uneven = rows.find((row) => row.length !== rows[0]?.length);
    if (uneven)
      throw new Unsupported(`the rows of ${file} differ in length, as at ${uneven.join(delimiter).slice(0, 80)}`);
    if (!rows[0]) return;
    const insert = database.prepare(`insert into ${quote(table)} values (${rows[0].map(() => "?")})`);
    // After a failure the savepoint stays open, so that no row is saved.
    database.run("savepoint import");
    for (const row of rows) insert.run(row);
    database.run("release import");
  }

  async function read(name: string): Promise<string> {
    const { fs, cwd } = context;
    const bytes = name === "/dev/stdin" ? stdinOf(context) : await fs.readFileBuffer(fs.resolvePath(cwd, name));
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  }

  return run;
}
