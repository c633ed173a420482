import { expect, test } from "vitest";
import { git, startGitServer } from "../../support/git-server.ts";
import { bash } from "../../support/holds.ts";
import { startStage } from "../../support/stage.ts";
import { startWeb } from "../../support/web.ts";
import { appeared, put, waitFor, withButton } from "../../support/workspace.ts";
import { createProject, hasBubblewrap, NO_BUBBLEWRAP } from "./project.ts";

const COMMIT = "git -c user.name=Agent -c user.email=agent@example.com commit -qam 'Fix the sum'";

test("a coding job with a link, a long test run and a change of mind needs one card, for the push", async (context) => {
  context.skip(!hasBubblewrap, NO_BUBBLEWRAP);
  const remote = createProject();
  remote.put("app/sum.js", "console.log(2 - 3);\n");
  const origin = `${remote.dir}/app`;
  git(origin, "init", "-b", "main");
  git(origin, "add", ".");
  git(origin, "commit", "-m", "Start");
  const { host } = await startGitServer(remote.dir, "agent:push-token");
  const web = await startWeb();
  context.onTestFinished(() => web.close());
  const url = web.page(
    "/bug",
    "Wrong sum",
    "The program subtracts where it should add, so two and three make minus one.",
  );
  const env = {
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: "credential.helper",
    GIT_CONFIG_VALUE_0: "!f() { echo username=agent; echo password=push-token; }; f",
  };
  const rounds = [
    [bash(`git clone http://${host}/app`)],
    [{ name: "web_read", args: { url } }],
    [bash("ls app && sed -i 's/-/+/' app/sum.js")],
    [
      { name: "bash", args: { command: `echo > testing; ${waitFor("go")}; node app/sum.js`, timeout: 600 } },
      bash(`cd app && ${COMMIT}`),
    ],
    [bash(`cd app && git switch -c fix && ${COMMIT}`)],
    // Models often leave network: true out.
    [bash("cd app && git push origin fix")],
  ];
  const stage = await startStage(context, {
    agent: () => (rounds.length > 0 ? { toolCalls: rounds.shift() } : "Pushed."),
    config: { shell: "sandbox", sandbox: { domains: [host], env }, web: { allowRanges: web.allowRanges } },
  });
  const { owner } = stage.discord;

  owner.say(stage.entry, `Fix ${url} in http://${host}/app`);
  await appeared(stage, "testing");
  owner.say(stage.entry, "WAIT, do not commit on main");
  await stage.heardAll();
  put(stage, "go");
  const card = await stage.waitForPost(withButton("Approve"));
  expect(card.content).toMatch(/It gets the network.*git push origin fix/s);
  expect(JSON.stringify(stage.requests("agent")[4].body.messages)).toMatch(/subtracts.*"5".*was not run.*WAIT/);
  await owner.press(card, "Approve");
  await stage.waitForPost("Pushed.");
  await stage.idle();

  const log = (branch: string) => git(origin, "log", "--format=%s", branch);
  expect([log("main"), log("fix")]).toEqual(["Start", "Fix the sum\nStart"]);
  expect(git(stage.project.path("data/work/app"), "log", "--format=%s", "main")).toBe("Start");
  expect(stage.posts().filter(({ content }) => content.includes("Waiting for a go-ahead"))).toEqual([card]);
});
