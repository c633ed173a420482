import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BRANCH, createCodeCrew } from "../../support/code-crew.ts";
import { git } from "../../support/git-server.ts";
import { finish, gate, inOrder, run, task, verdict } from "../../support/projects.ts";

const ROOT = join(import.meta.dirname, "../../..");
const BIOME = join(ROOT, "node_modules/@biomejs");
const FILE = "src/lib/time.ts";

test("three agents change a clone of this repository, through its linter, a conflict, a returned review and a kill", async (context) => {
  const { stdout: isShallow } = spawnSync("git", ["rev-parse", "--is-shallow-repository"], { cwd: ROOT });
  context.skip(String(isShallow) !== "false\n", "This copy has no history to serve.");
  const linter = join(BIOME, readdirSync(BIOME).findLast((name) => name.startsWith("cli-")) ?? "", "biome");
  const crew = await createCodeCrew(context, {
    child: true,
    repository: { check: `${linter} ci --colors=off` },
    config: { sandbox: { readable: [BIOME] } },
  });
  const { stage, scripts, requests, remote, pushed } = crew;
  git(remote.bare, "fetch", ROOT, "+HEAD:refs/heads/main");
  const [main, before] = [pushed("rev-parse", "main"), pushed("show", `main:${FILE}`)];
  const merged = gate();
  scripts.year = inOrder(
    run(`echo 'export const YEAR=365*DAY' >> ${FILE}`),
    () => stage.until("the other checkout", () => requests("fortnight")[0]).then(() => finish()),
    run(`${linter} format --write ${FILE}`),
    finish(),
  );
  scripts.fortnight = inOrder(
    run(`echo 'export const FORTNIGHT = 14 * DAY;' >> ${FILE}`),
    merged.before(finish()),
    run(`sed -i '/^[<=>]\\{7\\}/d' ${FILE}`),
    finish(),
  );
  scripts.docs = inOrder(
    run(`grep -o YEAR ${FILE} > docs/units.md`),
    finish(),
    run(`grep -o FORTNIGHT ${FILE} >> docs/units.md`),
    finish(),
  );
  scripts["docs?"] = ({ text }) => (text.includes("+FORTNIGHT") ? verdict(true) : verdict(false, "One is missing."));
  await stage.start();
  await crew.begin([
    task("year", { agent: "ada", reviewer: "cleo" }),
    task("fortnight", { agent: "ben", reviewer: "cleo" }),
    task("docs", { agent: "cleo", reviewer: "ada", after: ["year", "fortnight"] }),
  ]);
  await stage.until("the first merge", () => crew.tagOf("year") === "Done", 90_000);
  merged.open();
  await stage.until("the resolution", () => requests("fortnight")[3]);
  await stage.restart("kill");
  await stage.until("the end", () => crew.pushCards()[0], 90_000);
  await crew.owner.press(await crew.pushCard(), "Approve");
  await stage.waitForPost("Pull request");

  expect(requests("year")[2].text).toMatch(/check failed[\s\S]*src\/lib\/time\.ts format/);
  expect(requests("fortnight")[2].text).toMatch(/conflicts with this[\s\S]*src\/lib\/time\.ts/);
  expect(requests("docs")[2].text).toContain("One is missing.");
  expect(pushed("show", `${BRANCH}:${FILE}`)).toBe(
    `${before}\nexport const FORTNIGHT = 14 * DAY;\nexport const YEAR = 365 * DAY;`,
  );
  expect(pushed("diff", "--name-only", "main", BRANCH)).toBe(`docs/units.md\n${FILE}`);
  expect(new Set(pushed("log", "--format=%an", `main..${BRANCH}`).split("\n"))).toEqual(
    new Set(["ada", "ben", "cleo"]),
  );
  expect([pushed("rev-parse", "main"), remote.github.pulls.length, crew.checkouts()]).toEqual([main, 1, []]);
}, 300_000);
