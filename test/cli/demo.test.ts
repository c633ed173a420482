import { readdirSync, readlinkSync } from "node:fs";
import { describe, expect, it, onTestFinished } from "vitest";
import { until } from "../../src/testing/index.ts";
import { Command } from "../support/command.ts";
import { Project } from "../support/project.ts";

/** The demo, in a project that would stop any bot which read it. Its home is also its temporary folder. */
function startDemo() {
  const project = new Project();
  project.write("roundtable.config.ts", 'throw new Error("the config was read");');
  project.write(".env", "\0");
  const env = { HOME: project.home, TMPDIR: project.home, PI_CODING_AGENT_DIR: project.path("pi") };
  const demo = new Command(["demo"], project.dir, env);
  onTestFinished(() => demo.end("SIGTERM").then(() => project.remove()));
  return { project, demo };
}

function processesIn(folder) {
  const worksThere = (pid) => {
    try {
      return readlinkSync(`/proc/${pid}/cwd`).startsWith(folder);
    } catch {
      return false;
    }
  };
  return readdirSync("/proc").filter(worksThere);
}

describe("the demo", () => {
  it("tells the whole story, says that the model is scripted, and leaves nothing behind", async () => {
    const { project, demo } = startDemo();
    const { code, stdout, stderr } = await demo.ended;
    expect([code, stderr]).toEqual([0, ""]);

    // None of these is a line of the model's script.
    const story = [
      "The model is scripted",
      "created the agent scout",
      "model scripted/large",
      "large · think:high",
      "1 search made, 1 page read",
      "created the group outing",
      "Planner: ",
      "with a budget of $1.00",
      "#tasks > Write the plan",
      "check failed",
      "2 of 2 done",
      "rm deletes files",
      "SIGKILL",
    ];
    expect(stdout).toMatch(/SIGKILL.*Approved by Olivia/s);
    expect(story.filter((line) => !stdout.includes(line))).toEqual([]);
    expect(story.toSorted((a, b) => stdout.indexOf(a) - stdout.indexOf(b))).toEqual(story);
    expect(stdout.match(/Welcome/g)).toHaveLength(1);
    expect(readdirSync(project.home)).toEqual([]);
    expect(readdirSync(project.dir).sort()).toEqual([".env", "package.json", "roundtable.config.ts"]);
  });

  it.runIf(process.platform === "linux").each([
    ["Ctrl-C", ({ child }) => child.kill("SIGINT")],
    ["a closed pipe", ({ child }) => child.stdout.destroy()],
  ])("leaves no file or process when %s cuts it short", async (_what, cutShort) => {
    const { project, demo } = startDemo();
    await until("the bot's process", () => processesIn(project.home).length > 0, 60_000);
    cutShort(demo);
    expect((await demo.ended).code).toBe(130);
    expect(processesIn(project.home)).toEqual([]);
    expect(readdirSync(project.home)).toEqual([]);
  });
});
