// From starting the `roundtable` command until it ends, or says that it is ready.
import { existsSync } from "node:fs";
import { findPostgres, NO_POSTGRES, Postgres } from "../../test/support/postgres.ts";
import type { Site } from "./site.ts";
import { type Case, demand, type Group } from "./timing.ts";

interface Run {
  args?: string[];
  stdin?: string;
}

interface CommandCase extends Pick<Case, "large" | "once" | "lacks"> {
  /** May first do what the command needs. */
  run?(site: Site): Run | Promise<Run>;
  /** Fits its output when it has done its work. */
  gives: RegExp;
  /** It goes on until it is stopped. */
  serves?: boolean;
}

const READY = /"msg":"ready"/;
const databases = new WeakMap<Site, Postgres>();

function labelledCases(site: Site): Run {
  const line = () => JSON.stringify({ message: site.texts.sentence(), expected: ["low"] });
  site.stage.project.write("cases.jsonl", Array.from({ length: site.pick(5, 300) }, line).join("\n"));
  return { args: ["cases.jsonl"] };
}

function setUp({ stage: { model, discord } }: Site, folder: string): Run {
  const models = ["--base-url", model.baseUrl, "--api-key", model.apiKey, "--model", "main", "--judge-model", "judge"];
  return { args: [folder, "--yes", ...models, "--token", discord.token, "--discord-api-url", discord.apiUrl] };
}

async function restoreElsewhere(site: Site): Promise<Run> {
  const { stage } = site;
  if (!existsSync(stage.project.path("kept.tar.gz"))) await stage.run(["backup", "kept.tar.gz"]);
  site.configure({ dataDir: site.newName() });
  return { args: ["kept.tar.gz"] };
}

const CASES: Record<string, CommandCase> = {
  help: { gives: /Commands:/ },
  start: { gives: READY, serves: true },
  console: { run: () => ({ args: ["--port", "0"] }), gives: /token=/, serves: true },
  chat: {
    run: (site) => ({ stdin: `/help\n/talk agent-2\n${"Hello.\n".repeat(site.pick(1, 30))}/quit\n` }),
    gives: /Noted/,
    large: "30 messages",
  },
  doctor: { gives: /✓ voice/ },
  models: { gives: /scripted\/main/ },
  usage: { gives: /\$/, large: "A year" },
  backup: { run: (site) => ({ args: [`${site.newName()}.tar.gz`] }), gives: /tar\.gz/ },
  restore: { run: restoreElsewhere, gives: /^Restored/m },
  "judge eval": { run: labelledCases, gives: /100/, large: "300 cases" },
  send: { run: (site) => ({ args: ["agent-1"], stdin: site.prose(100, 100_000) }), gives: /^$/, large: "100 kB" },
  secret: { run: () => ({ args: ["BENCH_KEY"], stdin: "a-made-up-secret\n" }), gives: /Stored BENCH_KEY/ },
  login: { run: () => ({ args: ["groq", "--key"], stdin: "a-made-up-key\n" }), gives: /The login for/ },
  init: { run: (site) => setUp(site, site.newName()), gives: /All set/ },
  demo: { gives: /The end/, once: true },
  worker: {
    async run(site) {
      site.configure({ database: { url: databases.get(site).url } });
      // A worker waits for the bot's first start on a database.
      await site.stage.start();
      await site.stage.stop();
      return {};
    },
    gives: READY,
    serves: true,
    once: true,
    lacks: findPostgres() ? undefined : NO_POSTGRES,
  },
};

function commandCase(name: string, { run, gives, serves, ...rest }: CommandCase): Case {
  return {
    name: `roundtable ${name}`,
    covers: name.split(" ")[0],
    ...rest,
    async prepare(site) {
      site.configure();
      site.stage.agent = () => "Noted.";
      const { args = [], stdin = "" } = (await run?.(site)) ?? {};
      return async () => {
        const began = performance.now();
        const command = site.stage.spawn([...name.split(" "), ...args]);
        site.watched = command;
        command.child.stdin.end(stdin);
        await (serves ? site.stage.until(name, () => gives.test(command.output) || !command.running) : command.ended);
        const ms = performance.now() - began;
        const { code, output } = await command.end("SIGTERM");
        demand(output, gives);
        if (!serves && code !== 0) throw new Error(`It exited with ${code}: ${output}`);
        return ms;
      };
    },
  };
}

export const commandLine: Group = {
  async open(site) {
    await site.stage.stop();
    databases.set(site, findPostgres() && (await Postgres.start()));
    return { [Symbol.asyncDispose]: () => Promise.all([databases.get(site)?.close(), site.restart()]) };
  },
  cases: Object.entries(CASES).map(([name, how]) => commandCase(name, how)),
  offered: async ({ stage }) => (await stage.run(["--help"])).stdout.split("Commands:")[1].match(/(?<=^ {2})\w+/gm),
};
