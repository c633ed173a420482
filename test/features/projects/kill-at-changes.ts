// Preloaded into a bot on SQLite. It kills the bot just before, and in its next life just after, each commit that changes
// the state of a task or a project. The file named by KILL_LOG has a line for each kill, so that none is made twice.
import { appendFileSync, readFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";

const log = process.env.KILL_LOG as string;
const marks = (flags: object) => Object.entries(flags).flatMap(([name, value]) => (value ? `+${name}` : []));

function statesIn(database: DatabaseSync): Map<string, string> {
  const rows = (column: string) =>
    database
      .prepare(`select ${column} as json from ${column}s`)
      .all()
      .map(({ json }) => JSON.parse(json as string));
  const tasks = rows("task").map(
    ({ id, state, attempts, commit, merge, isUnsaved: unsaved, pausedBy: paused, wait }) => [
      id,
      [state, ...marks({ committed: commit && state === "checking", merge, unsaved, paused, wait })].join("") +
        "'".repeat(attempts),
    ],
  );
  const projects = rows("project").map(
    ({ isReported: reported, pausedBy: paused, cancelledBy: cancelled, shortAt: short, code = {} }) => [
      "project",
      [
        "open",
        ...marks({
          reported,
          paused,
          cancelled,
          short,
          branched: code.branch,
          due: code.due,
          offered: code.offered,
          pushed: code.pushed,
        }),
      ].join(""),
    ],
  );
  return new Map([...tasks, ...projects]);
}

function dieOnce(line: string): void {
  if (readFileSync(log, "utf8").split("\n").includes(line)) return;
  appendFileSync(log, `${line}\n`);
  process.kill(process.pid, "SIGKILL");
}

const { prepare } = DatabaseSync.prototype;
let before: Map<string, string> | undefined;

DatabaseSync.prototype.prepare = function (sql: string) {
  const statement = prepare.call(this, sql);
  const run = statement.run.bind(statement);
  if (/^(insert into|update) "(tasks|projects)"/.test(sql)) {
    statement.run = (...values) => {
      before ??= statesIn(this);
      return run(...values);
    };
  } else if (sql === "commit") {
    statement.run = () => {
      const changes = before ? [...statesIn(this)].filter(([id, state]) => before?.get(id) !== state) : [];
      const words = changes.map(([id, state]) => `${id}: ${before?.get(id) ?? "new"} > ${state}`).join(", ");
      before = undefined;
      if (words) dieOnce(`before ${words}`);
      const result = run();
      if (words) dieOnce(`after ${words}`);
      return result;
    };
  }
  return statement;
};
