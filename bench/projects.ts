// What the bot itself adds to a project, with a model that answers at once.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { startRemote } from "../test/support/git-server.ts";
import { AGENTS, crewOn, finish, inOrder, run, task } from "../test/support/projects.ts";
import { median, onStage, rounded } from "./measure.ts";

const CHAIN = 50;
const FILES = 50_000;

export async function projects() {
  const figures = { ...(await chain()), ...(await largeRepository()) };
  return Object.fromEntries(Object.entries(figures).map(([name, value]) => [name, { value: rounded(value) }]));
}

function chain() {
  return onStage({ config: { agents: AGENTS } }, async (stage) => {
    const crew = crewOn(stage);
    const askedAt: number[] = [];
    const ids = Array.from({ length: CHAIN }, (_, index) => `t${index}`);
    for (const id of ids) crew.scripts[id] = () => askedAt.push(performance.now()) && finish();
    await crew.begin(ids.map((id, index) => task(id, { after: ids.slice(0, index).slice(-1) })));
    await stage.until("the last task", () => askedAt.length === CHAIN);
    const gaps = askedAt.slice(1).map((time, index) => time - askedAt[index]);
    return { "from a task's end to the next one's request, ms": median(gaps), "the longest, ms": Math.max(...gaps) };
  });
}

async function largeRepository() {
  using cleanUp = new DisposableStack();
  const files = Array.from({ length: FILES }, (_, n) => [`src/${n % 500}/${n}.txt`, `Line ${n}\n`.repeat(50)]);
  const remote = await startRemote(Object.fromEntries(files), (undo) => cleanUp.defer(undo));
  const config = { agents: AGENTS, shell: "sandbox", repositories: { app: remote.entry } };
  return await onStage({ config }, async (stage) => {
    const crew = crewOn(stage);
    const at: Record<string, number> = {};
    let gitMb = 0;
    const noting = (moment: string, reply: object) => () => {
      at[moment] = performance.now();
      return reply;
    };
    crew.scripts.a = inOrder(noting("first", run("echo A > a.txt")), noting("finish", finish()));
    crew.scripts["a?"] = noting("review", { toolCalls: [{ name: "task_review", args: { accept: true } }] });
    crew.scripts.b = noting("second", { hang: true });
    const card = await crew.propose([task("a", { reviewer: "ben" }), task("b", { after: ["a"] })], {
      repository: "app",
    });
    const began = performance.now();
    await crew.owner.press(card, "Approve");
    await stage.until("the second task", () => at.second, 120_000);
    const [checkout] = readdirSync(stage.project.path("data/workspaces"));
    const git = stage.project.path(`data/workspaces/${checkout}/.git`);
    for (const name of readdirSync(git, { recursive: true })) gitMb += statSync(join(git, String(name))).size / 1e6;
    return {
      "from the go-ahead to the first request, ms": at.first - began,
      "from task_finish to the reviewer's request, ms": at.review - at.finish,
      "from the verdict to the next task's request, ms": at.second - at.review,
      "a checkout's .git, MB": gitMb,
    };
  });
}
