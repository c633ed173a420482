import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { bash, discreet, heardAfter, privately, resultOf, runs, tell } from "../../support/holds.ts";
import { order } from "../../support/orders.ts";
import { type Stage, startStage } from "../../support/stage.ts";
import { inWorkspace, put, waitFor } from "../../support/workspace.ts";
import { hasBubblewrap, NO_BUBBLEWRAP } from "./project.ts";

async function startJob(stage: Stage, command: string, more = {}): Promise<string> {
  const result = await resultOf(stage, { name: "bash", args: { command, background: true, ...more } });
  return /job (\w+)/.exec(result)[1];
}

const wakings = (stage: Stage) => stage.requests("agent").filter(({ text }) => text.includes("<rt:job"));

test("a job is listed while it runs, and wakes its agent once with its exit code and last output", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  const id = await startJob(stage, `${waitFor("go")}; seq 5000; exit 3`);
  expect((await privately(stage, stage.discord.owner.run(stage.entry, "/roundtable jobs"))).content).toContain(id);
  const { text } = await heardAfter(stage, () => put(stage, "go"));
  expect(text).toMatch(/Exit code 3.*\n4999\n5000\n/s);
  expect(text.length).toBeLessThan(5000);
  await stage.idle();
  expect(wakings(stage)).toHaveLength(1);
});

test("job_read follows a real program without its secrets, and job_stop ends it", async (context) => {
  context.skip(!hasBubblewrap, NO_BUBBLEWRAP);
  const config = { shell: "sandbox", sandbox: { env: { API_TOKEN: "a-long-secret-value" } } };
  const stage = await startStage(context, { agent: discreet, config });
  const id = await startJob(stage, `echo "key $API_TOKEN"; ${waitFor("go")}; echo > late`);
  await context.expect
    .poll(() => resultOf(stage, { name: "job_read", args: { id } }))
    .toBe("The job is running.\nkey [secret]");
  expect(await resultOf(stage, { name: "job_stop", args: { id } })).toBe("Stopped.");
  await stage.idle();
  expect(await resultOf(stage, { name: "job_read", args: { id } })).toContain("has ended");
  expect([inWorkspace(stage, "late"), wakings(stage)]).toEqual([undefined, []]);
});

test("a job whose end its agent has read does not wake it again", async (context) => {
  const stage = await startStage(context, { agent: discreet, config: { limits: { toolRounds: 10_000 } } });
  const id = await startJob(stage, `${waitFor("go")}; echo built; exit 3`);
  stage.agent = (request) => {
    put(stage, "go");
    return request.toolResult?.includes("has ended")
      ? discreet(request)
      : { toolCalls: [{ name: "job_read", args: { id } }] };
  };
  expect((await tell(stage, "Watch it")).toolResult).toBe("The job has ended. [Exit code 3]\nbuilt");
  await stage.idle();
  expect(wakings(stage)).toEqual([]);
});

test("/roundtable stop ends a job and wakes nobody", async (context) => {
  const stage = await startStage(context, { agent: discreet });
  await startJob(stage, waitFor("go"));
  const answer = await privately(stage, stage.discord.owner.run(stage.entry, "/roundtable stop"));
  expect(answer.content).toContain("Ended 1 background job");
  await stage.idle();
  expect(wakings(stage)).toEqual([]);
});

test.for(["kill", "stop"])("a job that a %s cuts off is not run again, and its agent is told", async (how, context) => {
  const stage = await startStage(context, { child: how === "kill", agent: discreet });
  await startJob(stage, `echo a >> runs; ${waitFor("go")}`);
  await stage.until("the job to run", () => runs(stage)[0] === "a");
  const { text } = await heardAfter(stage, () => stage.restart(how, { child: false }));
  expect(text).toContain("It was not run again");
  await stage.idle();
  expect(runs(stage)).toEqual(["a"]);
});

test("timeout sets a command's time, in the foreground and the background, up to a limit", async (context) => {
  const stage = await startStage(context, { agent: discreet, config: { limits: { commandSeconds: 0.001 } } });
  const timed = (command, timeout) => resultOf(stage, { name: "bash", args: { command, timeout } });
  expect(await resultOf(stage, bash("sleep 0.2; echo slept"))).toContain("Timed out");
  expect(await timed("sleep 0.2; echo slept", 100)).toBe("slept");
  expect(await timed("echo a >> runs", 60_000)).toContain("in seconds, at most 1800");
  stage.discord.owner.say(
    stage.entry,
    order({ name: "bash", args: { command: "sleep 99", background: true, timeout: 0.1 } }),
  );
  await stage.until("the agent to be woken", () => wakings(stage)[0]?.text.includes("Timed out after 0.1 s"));
});

test("a program that the shell lacks raises no card", async (context) => {
  const stage = await startStage(context, { agent: discreet, config: { shell: "virtual" } });
  expect(await resultOf(stage, bash("echo a >> runs; git push"))).toContain("the virtual shell has no git");
  expect(runs(stage)).toEqual([]);
});
