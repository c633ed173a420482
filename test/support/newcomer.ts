import { copyFileSync, readFileSync, statSync } from "node:fs";
import { parse } from "dotenv";
import { onTestFinished } from "vitest";
import { listenOnLoopback } from "../../src/testing/common/loopback.ts";
import { type DiscordOptions, LoopbackDiscord, ScriptedModel } from "../../src/testing/index.ts";
import { Command } from "./command.ts";
import { Project } from "./project.ts";
import { Terminal } from "./terminal.ts";

/** Someone with an empty folder and a new Discord application. */
export async function newcomer(options: DiscordOptions = {}) {
  const project = new Project();
  const discord = await LoopbackDiscord.start(options);
  const model = await ScriptedModel.start(() => "Hello from the model.");
  const env = {
    PATH: process.env.PATH,
    HOME: project.home,
    PI_OFFLINE: "1",
    TZ: "UTC",
    DISCORD_API_URL: discord.apiUrl,
  };
  const read = (file: string) => readFileSync(project.path(file), "utf8");
  onTestFinished(async () => {
    await Promise.all([discord.close(), model.close()]);
    project.remove();
  });

  return {
    project,
    discord,
    model,
    read,
    dotenv: () => parse(read(".env")),
    modeOf: (file: string) => statSync(project.path(file)).mode & 0o777,
    terminal: (args: string, size = {}) => new Terminal(args, project.dir, env, size),
    run(args: string[], { stdin = "", env: more = {} } = {}) {
      const command = new Command(args, project.dir, { ...env, ...more });
      command.child.stdin.end(stdin);
      return command.ended;
    },
    /** Puts in the folder what a fresh clone has. */
    clone() {
      for (const file of ["roundtable.config.ts", ".gitignore"]) {
        copyFileSync(new URL(`../../${file}`, import.meta.url), project.path(file));
      }
    },
    /** Makes the scripted model stand in for a built-in provider, whose key is then `model.apiKey`. */
    standInForDeepSeek() {
      project.write("data/pi/models.json", JSON.stringify({ providers: { deepseek: { baseUrl: model.baseUrl } } }));
    },
  };
}

/** A server that lists models as Ollama does. Gives its address, without /v1. */
export async function localEndpoint(ids: string[], key?: string): Promise<string> {
  const { server, origin, close } = await listenOnLoopback();
  onTestFinished(close);
  server.on("request", ({ url, headers }, response) => {
    if (key && headers.authorization !== `Bearer ${key}`) response.writeHead(401).end();
    else if (url === "/v1/models") response.end(JSON.stringify({ data: ids.map((id) => ({ id })) }));
    else response.writeHead(404).end();
  });
  return origin;
}
