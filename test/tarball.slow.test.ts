import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, it, onTestFinished } from "vitest";
import manifest from "../package.json" with { type: "json" };
import { LoopbackDiscord, ScriptedModel, until } from "../src/testing/index.ts";
import { extension, tool } from "./features/extensions/setup.ts";
import { Client, linkIn } from "./support/console.ts";

const REPOSITORY = fileURLToPath(new URL("..", import.meta.url));
const run = promisify(execFile);

/** Packs a copy of the present build, since `prepare` in the checkout could rebuild it under other tests. */
async function install(root) {
  const [copy, home] = [join(root, "copy"), join(root, "home")];
  for (const path of ["package.json", ".gitignore", ...manifest.files]) {
    cpSync(join(REPOSITORY, path), join(copy, path), { recursive: true });
  }
  await run("npm", ["pack", "--ignore-scripts", "--pack-destination", root], { cwd: copy });
  mkdirSync(home);
  writeFileSync(join(home, "package.json"), '{ "type": "module" }');
  const tarball = join(root, `${manifest.name}-${manifest.version}.tgz`);
  // The only install scripts compile optional add-ons of the virtual shell, which takes a minute.
  await run("npm", ["install", "--ignore-scripts", "--prefer-offline", "--no-audit", tarball], { cwd: home });
  return home;
}

it("installs from a tarball, where init, doctor, demo, start, the console, extensions and the config's types work", {
  timeout: 300_000,
}, async () => {
  const root = mkdtempSync(join(tmpdir(), "roundtable-tarball-"));
  const discord = await LoopbackDiscord.start();
  const model = await ScriptedModel.start(() => "Hello from the tarball.");
  onTestFinished(async () => {
    await Promise.all([discord.close(), model.close()]);
    rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  });
  const home = await install(root);
  const roundtable = join(home, "node_modules/.bin/roundtable");
  const env = { PATH: process.env.PATH, HOME: home, PI_OFFLINE: "1" };
  const inProject = { cwd: join(home, "bot"), env };

  const ofModel = ["--base-url", model.baseUrl, "--api-key", model.apiKey, "--model", "main"];
  const ofDiscord = ["--discord-api-url", discord.apiUrl, "--token", discord.token];
  await run(roundtable, ["init", "bot", ...ofModel, ...ofDiscord], { cwd: home, env });
  expect((await run(roundtable, ["doctor"], inProject)).stdout).toContain("✓ permissions");
  expect((await run(roundtable, ["demo"], inProject)).stdout).toContain("Approved by");

  const bot = spawn(roundtable, ["start"], { ...inProject, stdio: "ignore" });
  onTestFinished(() => void bot.kill("SIGKILL"));
  const isEntry = ({ name, messages }) => name === "roundtable" && messages.length > 0;
  const entry = await until("the welcome", () => discord.channels.find(isEntry), 60_000);
  discord.owner.say(entry, "hello");
  await until("the answer", () => entry.messages.some(({ content }) => content.includes("from the tarball")), 60_000);
  bot.kill();
  expect(await once(bot, "exit")).toEqual([0, null]);

  for (const args of [
    ["console", "--port", "0"],
    ["demo", "--web"],
  ]) {
    const command = spawn(roundtable, args, inProject);
    onTestFinished(() => void command.kill());
    let output = "";
    command.stdout.on("data", (chunk) => {
      output += chunk;
    });
    const client = await Client.signIn(await until("the link", () => linkIn(output), 120_000));
    expect((await client.fetch("/assets/app.js")).status).toBe(200);
    expect((await client.get("team")).agents).toContainEqual(expect.objectContaining({ name: "coordinator" }));
    command.kill();
    expect(await once(command, "exit")).toEqual([0, null]);
  }

  const config = join(inProject.cwd, "roundtable.config.ts");
  writeFileSync(join(inProject.cwd, "horn.ts"), extension(tool("horn", '""')));
  const listing = 'pi: { extensions: ["./horn.ts", { source: "./tide.ts", allow: ["tide"] }] },\n  limits:';
  writeFileSync(join(inProject.cwd, "tide.ts"), extension(tool("tide", '""')));
  writeFileSync(config, readFileSync(config, "utf8").replace("limits:", listing));
  expect((await run(roundtable, ["doctor"], inProject)).stdout).toContain("✓ extension ./horn.ts: tools horn");

  const tsc = join(REPOSITORY, "node_modules/.bin/tsc");
  const checkTypes = () => run(tsc, ["--noEmit", "--strict", "--module", "nodenext", config], inProject);
  await checkTypes();
  writeFileSync(config, readFileSync(config, "utf8").replace("modelCalls: 1", 'modelCalls: "one"'));
  await expect(checkTypes()).rejects.toMatchObject({
    stdout: expect.stringContaining("not assignable to type 'number"),
  });
});
