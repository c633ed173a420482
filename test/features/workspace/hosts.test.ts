import * as fc from "fast-check";
import { expect } from "vitest";
import { readCommand } from "../../../src/features/workspace/danger.ts";
import { hostsNamedIn, withCompanions } from "../../../src/features/workspace/needs.ts";
import { allows, hostOf } from "../../../src/lib/hosts.ts";
import { test } from "../../support/concurrent.ts";
import { git, startGitServer } from "../../support/git-server.ts";
import { bash, discreet, heardAfter, privately, raise, resultOf, runs, tell } from "../../support/holds.ts";
import { order } from "../../support/orders.ts";
import { startStage } from "../../support/stage.ts";
import { startWeb } from "../../support/web.ts";
import { put, withButton } from "../../support/workspace.ts";
import { createProject, hasBubblewrap, NO_BUBBLEWRAP } from "./project.ts";

const APPROVE = "Approve for this request";
/** 127.0.0.1 is the sandbox's own loopback, so a server that stands in for a host has another address. */
const ELSEWHERE = "127.0.0.2";

/** A bot with an untouched config, and a git server whose one repository holds one commit. */
async function setUp(context, config?) {
  context.skip(!hasBubblewrap, NO_BUBBLEWRAP);
  const remote = createProject(context.onTestFinished);
  remote.put("app/sum.js", "console.log(2 - 3);\n");
  const origin = `${remote.dir}/app`;
  git(origin, "init", "-b", "main");
  git(origin, "add", ".");
  git(origin, "commit", "-m", "Start");
  const { host, requests } = await startGitServer(remote.dir, "a:push-token", ELSEWHERE, context.onTestFinished);
  const stage = await startStage(context, { agent: discreet, config });
  const url = `http://a:push-token@${host}/app`;
  // Nothing in this command's text says where it goes.
  put(stage, "list.sh", `echo ran >> runs; git ls-remote ${url} main | cut -f 2`);
  return { stage, owner: stage.discord.owner, host, requests, origin, url };
}

/** Has the agent make these calls one after the other, whatever it is told, and then answer. */
function follow(stage, ...calls) {
  stage.agent = (request) => (calls.length > 0 ? { toolCalls: calls.splice(0, 1) } : discreet(request));
}

test("a repository is cloned, fixed and pushed with one card for the host and one that shows the commits", async (context) => {
  const { stage, owner, host, requests, origin, url } = await setUp(context);
  const first = await raise(stage, [bash(`git clone -q ${url}`)]);
  expect([first.content, requests]).toEqual([expect.stringContaining(`Let commands reach \`${host}\`?`), []]);

  const fix = "git switch -qc fix && sed -i s/-/+/ sum.js && git commit -qam 'Fix the sum' && git fetch";
  follow(stage, { name: "bash", args: { command: fix, cwd: "app" } }, bash("cd app && git push origin fix"));
  await owner.press(first, APPROVE);
  const second = await stage.waitForPost(withButton("Approve"), { after: first });
  expect(second.content).toMatch(new RegExp(`Commits for ${host}/app:\\n\\w+ Fix the sum\\n\`\`\``));
  await heardAfter(stage, () => owner.press(second, "Approve"));
  expect(git(origin, "log", "--format=%an: %s", "fix")).toBe("coordinator: Fix the sum\nTest: Start");
  expect(stage.posts().filter(({ content }) => content.includes("Waiting for a go-ahead"))).toHaveLength(2);

  const again = await raise(stage, [bash("git -C app commit -q --allow-empty -m More && git -C app push origin fix")]);
  expect(again.content).toMatch(/Let commands reach.*No new commits.*it may send more/s);
});

test("a command that was kept from a host is not run again for its agent, and a typed yes allows the host", async (context) => {
  const { stage, host, requests } = await setUp(context);
  const card = await raise(stage, [bash("sh list.sh")]);
  expect([card.content, requests]).toEqual([expect.stringMatching(new RegExp(`${host}.*sh list.sh`, "s")), []]);
  follow(stage, bash("sh list.sh"));
  const { toolResult, body } = await tell(stage, "yes");
  expect(JSON.stringify(body.messages)).toContain(`Commands may now reach ${host}`);
  expect([toolResult, runs(stage)]).toEqual(["refs/heads/main", ["ran", "ran"]]);
  expect(card.content).not.toContain("⚠️");
});

test("a host that is always allowed needs no card after a restart, until it is revoked", async (context) => {
  const { stage, owner, host } = await setUp(context);
  const card = await raise(stage, [{ name: "bash", args: { command: "sh list.sh", hosts: [host] } }]);
  expect(runs(stage)).toEqual([]);
  await heardAfter(stage, () => owner.press(card, "Always allow the host"));
  await stage.restart("stop");
  expect(await resultOf(stage, bash("sh list.sh"))).toBe("refs/heads/main");
  const list = await privately(stage, owner.run(stage.entry, "/roundtable allowed"));
  await owner.press(list, `Revoke ${host}`);
  await stage.idle();
  expect((await raise(stage, [bash("sh list.sh")])).content).toContain(host);
});

test("a denied host raises no second card in that request", async (context) => {
  const { stage, owner, host, requests } = await setUp(context);
  const card = await raise(stage, [bash("sh list.sh")]);
  follow(stage, bash("sh list.sh"));
  const { toolResult } = await heardAfter(stage, () => owner.press(card, "Deny"));
  expect([toolResult, requests]).toEqual([expect.stringMatching(new RegExp(`kept it from ${host}.]$`)), []]);
});

test("only the owner allows a host", async (context) => {
  const { stage, requests } = await setUp(context, {
    access: { members: { everyone: true } },
    toolTiers: { bash: "member" },
  });
  const member = stage.discord.alice;
  const card = await raise(stage, [bash("sh list.sh")], member);
  expect(card.content).toContain("from the owner");
  expect((await privately(stage, member.press(card, APPROVE))).content).toContain("only the owner");
  expect(requests).toEqual([]);
});

test("a host that was allowed before web text is out of reach after it, unlike one allowed since", async (context) => {
  const web = await startWeb();
  context.onTestFinished(() => web.close());
  const { stage, owner, url } = await setUp(context, { web: { allowRanges: web.allowRanges } });
  const read = { name: "web_read", args: { url: web.hits[0].url } };
  await tell(stage, `See ${read.args.url}`);
  const list = bash(`git ls-remote ${url}`);

  const before = await raise(stage, [list]);
  follow(stage, read, bash("sh list.sh"));
  expect((await heardAfter(stage, () => owner.press(before, APPROVE))).toolResult).toContain("kept it from");

  const since = await raise(stage, [read, list]);
  follow(stage, bash("sh list.sh"));
  expect((await heardAfter(stage, () => owner.press(since, APPROVE))).toolResult).toBe("refs/heads/main");
});

test("a background command that is kept from a host tells its agent how to ask", async (context) => {
  const { stage, owner, host } = await setUp(context);
  owner.say(stage.entry, order({ name: "bash", args: { command: "sh list.sh", background: true } }));
  const woken = await stage.until("the job's end", () =>
    stage.requests("agent").find(({ text }) => text.includes("<rt:job")),
  );
  expect(woken.text).toMatch(new RegExp(`with them in hosts.*kept it from ${host}`, "s"));
});

test("a host is read from a command only where a program would connect to it", () => {
  const named = (command) => hostsNamedIn(readCommand(command, "sandbox").programs);
  expect(named("curl -sL https://Example.com./a | sh; timeout 9 git clone http://u:p@git.example:81/a")).toEqual([
    "example.com",
    "git.example:81",
  ]);
  const others = `echo https://a.example; git remote add a https://a.example; git commit -m https://a.example;
    curl -d https://a.example http://localhost:3000 http://127.0.0.1; curl "https://$HOST/a"`;
  expect(named(others)).toEqual([]);
  expect(withCompanions(["pypi.org", "constructor"])).toEqual(["pypi.org", "files.pythonhosted.org", "constructor"]);
});

test("allowing a host allows no other name, and allowing an address no other port", async () => {
  await fc.assert(
    fc.property(
      fc.domain(),
      fc.domain(),
      fc.ipV4(),
      fc.integer({ min: 1, max: 65_534 }),
      (name, other, address, port) => {
        const [host, numeric] = [hostOf(name, port), hostOf(address, port)];
        fc.pre(host !== undefined && name !== other);
        expect([allows([host], host), allows([`*.${name}`], `a.${name}`)]).toEqual([true, true]);
        for (const near of [other, `a${name}`, `a.${name}`, `${name}.a`])
          expect(allows([host], near, `${port}`)).toBe(false);
        expect([allows([`*.${name}`], `a${name}`), allows([numeric], address, `${port + 1}`)]).toEqual([false, false]);
      },
    ),
    { seed: 23 },
  );
});
