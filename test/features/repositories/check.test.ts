import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { parseConfig } from "../../../src/config/parse.ts";
import { checks } from "../../../src/features/repositories/feature.ts";
import { formatCheck } from "../../../src/lib/check.ts";
import { git, startRemote } from "../../support/git-server.ts";
import { freePort } from "../../support/ports.ts";
import { createProject } from "../workspace/project.ts";

afterEach(() => void vi.unstubAllEnvs());

async function doctor(app: object, dir = createProject().dir): Promise<string> {
  const found = await Array.fromAsync(checks(parseConfig({ model: "local/small", repositories: { app } }, dir)));
  expect(existsSync(join(dir, "data/repositories"))).toBe(false);
  return found.map(formatCheck).join();
}

test("doctor passes a repository on a server or on the disk, and changes nothing in it", async () => {
  const { entry, bare, branches } = await startRemote();
  expect(await doctor(entry)).toMatch(/✓.* repository app: .*starts from main. Its pull requests can be read/);
  expect(await doctor({ url: bare })).toMatch(/✓.*No pull requests/);
  expect(branches()).toEqual(["main"]);
});

test("doctor names the cause and the fix of each fault", async () => {
  const { entry, bare } = await startRemote();
  const fault = (changed: object) => doctor({ ...entry, ...changed });
  expect(await fault({ token: "an-old-token" })).toMatch(/✗.*wants a token/s);
  expect(await fault({ token: "" })).toMatch(/✗.*wants a token/s);
  expect(await fault({ branch: "next" })).toMatch(/has no branch next.*Set the repository's branch/s);
  expect(await fault({ url: entry.url.replace("app", "other") })).toMatch(/not found.*Check the repository's url/s);
  expect(await fault({ url: `http://127.0.0.1:${await freePort()}/a.git` })).toMatch(/Could not read.*the network/s);
  expect(await fault({ apiUrl: `${entry.apiUrl}/wrong` })).toContain("answered 404");
  git(bare, "config", "http.receivepack", "false");
  expect(await fault({})).toMatch(/Could read, but not push.*can read and write/s);
  git(bare, "update-ref", "-d", "refs/heads/main");
  expect(await fault({})).toContain("needs a first commit");
});

test("doctor says so when git is missing or too old", async () => {
  const { dir } = createProject();
  vi.stubEnv("PATH", dir);
  expect(await doctor({ url: "app" }, dir)).toMatch(/git is not installed.*2\.38/s);
  writeFileSync(join(dir, "git"), "#!/bin/sh\necho git version 2.34.1", { mode: 0o755 });
  expect(await doctor({ url: "app" }, dir)).toMatch(/git 2\.34 is too old.*2\.38/s);
});
