import { execFileSync, spawn } from "node:child_process";
import { existsSync, readdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { checkShell } from "../../../src/features/workspace/check.ts";
import { openShell } from "../../../src/features/workspace/shell.ts";
import { Workspace } from "../../../src/lib/files/confined.ts";
import { createProject, hasBubblewrap, NO_BUBBLEWRAP, startShell } from "./project.ts";

const HEARTBEAT = "while :; do echo . >> beat; sleep 0.05; done";

const untilBeating = (workDir) => vi.waitFor(() => statSync(join(workDir, "beat")), 30_000);

async function expectNoHeartbeat(workDir) {
  const { size } = statSync(join(workDir, "beat"));
  await sleep(400);
  expect(statSync(join(workDir, "beat")).size).toBe(size);
}

afterEach(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
  vi.restoreAllMocks();
});

describe.each(["virtual", "sandbox", "host"])("the %s shell", (mode) => {
  beforeEach(({ skip }) => skip(mode === "sandbox" && !hasBubblewrap, NO_BUBBLEWRAP));

  it("tells a failure by how the command ended, whatever it printed", async () => {
    const { result } = await startShell(mode);
    expect(await result("echo '[Exit code 1]'")).toEqual({ text: "[Exit code 1]", failed: false });
    expect(await result("echo fine; exit 3")).toEqual({ text: "fine\n[Exit code 3]", failed: true });
    expect(await result("echo late", AbortSignal.abort())).toMatchObject({ failed: true });
  });

  it("shares files and paths with the file tools, and leaves nothing else behind", async () => {
    const { run, workDir } = await startShell(mode);
    const path = await run("cat > a.txt <<'END'\n  pêche $HOME\nEND\nls 2>/dev/null >/dev/null; echo $(pwd)/a.txt");
    expect(await new Workspace(workDir).read(path)).toBe("  pêche $HOME\n");
    expect(readdirSync(workDir)).toEqual(["a.txt"]);
  });

  it("reports errors, exit codes and silence, and starts each command afresh", async () => {
    const { run } = await startShell(mode);
    expect(await run("X=1; echo out; echo err >&2; exit 3")).toBe("out\nerr\n[Exit code 3]");
    expect(await run("cat; echo $X")).toBe("[Done, with no output.]");
  });

  it.for([
    ["Asia/Tokyo", "09:00"],
    ["-03:30", "20:30"],
  ])("keeps the clock in %s", async ([timeZone, time]) => {
    const { run } = await startShell(mode, { timeZone });
    expect(await run("date -d @0 +%H:%M")).toBe(time);
  });

  it("does not pass on the bot's environment", async () => {
    vi.stubEnv("BOT_TOKEN", "private-token");
    const { run } = await startShell(mode);
    const shown = await run("printenv");
    expect(shown).toContain("PATH=");
    expect(shown).not.toContain("private-token");
  });

  it("keeps the start and end of long output, without secrets", async () => {
    const { run } = await startShell(mode, { redact: (text) => text.replaceAll("key-123", "[hidden]") });
    const shown = await run("echo key-123; seq 1 90000");
    expect(shown).toMatch(/^\[hidden\]\n1\n.*\[Output cut here.*\n90000$/s);
    expect(shown.length).toBeLessThan(31_000);
  });

  it("ends a command at the time limit", async () => {
    const { run } = await startShell(mode, { seconds: 1 });
    expect(await run("sleep 500")).toBe("[Timed out after 1 s and was ended.]");
  });

  it("ends a stopped command, while others carry on", async () => {
    const { run, workDir } = await startShell(mode);
    const stop = new AbortController();
    const result = run(HEARTBEAT, stop.signal);
    await untilBeating(workDir);
    expect(await run("echo meanwhile")).toBe("meanwhile");
    stop.abort();
    expect(await result).toContain("[Stopped before it finished.]");
    await expectNoHeartbeat(workDir);
    expect(await run("echo x > late", stop.signal)).toBe("[Stopped before it started.]");
    expect(existsSync(join(workDir, "late"))).toBe(false);
  });

  it("ends running commands when it is closed", async () => {
    const { run, shell, workDir } = await startShell(mode);
    const result = run(HEARTBEAT);
    await untilBeating(workDir);
    await shell.close();
    await expectNoHeartbeat(workDir);
    expect(await result).toContain("Stopped");
  });

  it("runs a command as long as the limit, and refuses a longer one or a NUL", async () => {
    const { run } = await startShell(mode);
    expect(await run(`echo "${"'".repeat(99_000)}" | wc -c`)).toMatch(/^ *99001$/);
    await expect(run("x".repeat(100_001))).rejects.toThrow("over the limit");
    await expect(run("echo \0")).rejects.toThrow("NUL");
  });

  it("passes the doctor's check without creating the workspace", async () => {
    const { options, dir } = createProject();
    rmSync(join(dir, "data"), { recursive: true });
    expect(await checkShell(mode, options)).toBe(`The ${mode} shell runs commands.`);
    expect(readdirSync(dir)).toEqual([".env"]);
  });
});

describe.each(["sandbox", "host"])("child processes in the %s shell", (mode) => {
  beforeEach(({ skip }) => skip(mode === "sandbox" && !hasBubblewrap, NO_BUBBLEWRAP));

  it("end with their command, even in a process group of their own", async () => {
    const { run, workDir } = await startShell(mode);
    await run(`set -m; (trap '' TERM HUP; ${HEARTBEAT}) & until [ -e beat ]; do sleep 0.05; done`);
    await expectNoHeartbeat(workDir);
  });

  it("do not outlive a killed bot", async () => {
    const { options, dir, workDir } = createProject();
    const script = `
      const { openShell } = await import(${JSON.stringify(new URL("../../../src/features/workspace/shell.ts", import.meta.url))});
      const shell = openShell({ ...${JSON.stringify({ ...options, mode })}, redact: String });
      await shell.run({ text: "(${HEARTBEAT}) & wait" }, new AbortController().signal);`;
    const bot = spawn(process.execPath, ["--input-type=module", "-e", script], {
      env: { ...process.env, TMPDIR: dir },
    });
    onTestFinished(() => void bot.kill("SIGKILL"));
    await untilBeating(workDir);
    bot.kill("SIGKILL");
    await vi.waitFor(() => expectNoHeartbeat(workDir), 10_000);
  });
});

describe("the virtual shell alone", () => {
  it("sees nothing outside the workspace and has no network", async () => {
    const { run, dir, workDir } = await startShell("virtual");
    symlinkSync(dir, join(workDir, "out"));
    const shown = await run("cat ../../.env ../pi/auth.json out/.env; echo x > ../a; curl --version; echo x > out/a");
    expect(shown).not.toContain("private");
    expect(await run("curl --version")).toContain("command not found");
    expect(readdirSync(dir).sort()).toEqual([".env", "data"]);
    expect(readdirSync(join(dir, "data")).sort()).toEqual(["pi", "shell", "work"]);
  });

  it("does not wait on a named pipe", async () => {
    const { run, workDir } = await startShell("virtual");
    execFileSync("mkfifo", [join(workDir, "pipe")]);
    for (const command of ["cat pipe", "wc < pipe", "echo x > pipe", "echo x >> pipe", "cp pipe b"]) {
      expect(await run(command)).toContain("[Exit code");
    }
  });

  it("leaves the bot free to stop an endless loop", async () => {
    const { run, workDir } = await startShell("virtual");
    const stop = new AbortController();
    const result = run("echo > beat; while :; do x=$(seq 1 90000); done", stop.signal);
    await untilBeating(workDir);
    stop.abort();
    expect(await result).toContain("Stopped");
  });

  it("reuses its thread, and lets it go when idle", async () => {
    const { run } = await startShell("virtual");
    const threads = [];
    const record = (worker) => threads.push(worker);
    process.on("worker", record);
    onTestFinished(() => void process.off("worker", record));
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    await run("true");
    await run("true");
    expect(threads).toHaveLength(1);
    vi.runOnlyPendingTimers();
    vi.useRealTimers();
    await vi.waitFor(() => expect(threads[0].threadId).toBe(-1), 10_000);
    expect(await run("echo again")).toBe("again");
  });
});

it("refuses a workDir that holds the bot's own files", async () => {
  const { options, dir } = createProject();
  const exposed = { ...options, mode: "virtual", workDir: dir };
  await expect(openShell(exposed).run({ text: "true" }, new AbortController().signal)).rejects.toThrow(
    /holds .*\.env, which agents must not read/,
  );
  await expect(checkShell("virtual", exposed)).rejects.toThrow(/holds .*\.env, which agents must not read/);
});
