import { Command, Option } from "commander";
import packageJson from "../../package.json" with { type: "json" };
import { flushOutput } from "./output.ts";

/** Each command is imported when it runs, so that `--help` and the light ones load none of the rest. */
export async function main(argv: string[]): Promise<void> {
  const program = new Command("roundtable").description(packageJson.description).version(packageJson.version);
  program
    .command("start")
    .description("run the bot, setting it up first if need be")
    .action(async () => (await import("./start.ts")).start());
  program
    .command("init [dir]")
    .description("set a project up, asking for what the options leave open")
    .option("--provider <name>", "where the models come from, such as anthropic or openai")
    .option("--api-key <key>", "its key; or set its own variable, such as ANTHROPIC_API_KEY")
    .option("--base-url <url>", "a local, OpenAI-compatible endpoint")
    .option("--model <model>", "the agents' model, as <provider>/<id>")
    .option("--judge-model <model>", "a cheap model that reads every message")
    .option("--time-zone <zone>", "such as Europe/Lisbon")
    .option("--token <token>", "the Discord bot token; or set DISCORD_TOKEN")
    .option("--guild <id>", "the server to work in, if the bot is in several")
    .option("--discord-api-url <url>", "a proxy or test server in place of Discord's API")
    .option("-y, --yes", "ask nothing: take each suggestion, and switch the Message Content intent on")
    .option("--wait", "wait until the bot has joined a server, even when asking nothing")
    .option("--no-check", "only write the files: try no key or token, and skip doctor")
    .action(async (dir, options) => (await import("./init.ts")).init(dir, options));
  program
    .command("login [provider]")
    .description("sign in to a model provider or an MCP server; needs no browser on this machine")
    .option("--key", "store an API key instead of signing in to an account")
    .option("--mcp <name>", "sign in to this MCP server of the config")
    .action(async (provider, options) =>
      options.mcp
        ? (await import("./login-mcp.ts")).loginToMcp(options.mcp)
        : (await import("./login.ts")).login(provider, options),
    );
  program
    .command("secret <name>")
    .description("store a secret that settings can refer to; it is asked for, or read from standard input")
    .action(async (name) => (await import("./secret.ts")).secret(name));
  program
    .command("demo")
    .description("watch the bot play a short story, with a scripted model and no account")
    .option("--web", "open the console on the story instead")
    .option("--port <port>", "the console's port, if not any free one")
    .action(async (options) => (await import("./demo.ts")).demo(options));
  program
    .command("console")
    .description("see and run the team in a browser")
    .option("--port <port>", "the port to listen on; 0 takes any free one", "7450")
    .option("--host <address>", "the address to listen on", "127.0.0.1")
    .option("--url <url>", "the address that browsers use, behind a proxy or in a container")
    .addOption(new Option("--scripted").hideHelp())
    .action(async (options) => (await import("./console.ts")).webConsole(options));
  program
    .command("worker")
    .description("take turns and research beside a running bot, on Postgres")
    .action(async () => (await import("./worker.ts")).worker());
  program
    .command("chat")
    .description("talk to the same team in this terminal")
    .option("--effort <level>", "how hard agents think in this run, as for /effort")
    .option("--external-thinking", "have agents think where you can read it, in this run")
    .action(async (options) => (await import("./chat.ts")).chat(options));
  program
    .command("send <agent> [text...]")
    .description("put a message, or standard input, into an agent's Discord conversation as the owner")
    .allowUnknownOption()
    .action(async (agent, words) => (await import("./send.ts")).send(agent, words));
  program.command("preflight", { hidden: true }).action(async () => (await import("./preflight.ts")).preflight());
  program
    .command("doctor")
    .description("check the set-up")
    .option("--json", "print the checks as JSON")
    .option("--live", "also make one tiny call to each model, and test the judge and store the result")
    .addOption(new Option("--setup").hideHelp())
    .action(async (options) => (await import("./doctor.ts")).doctor(options));
  program
    .command("models")
    .description("list the models that have a login")
    .option("--refresh", "download the newest catalogue first")
    .action(async (options) => (await import("./models.ts")).models(options));
  program
    .command("usage")
    .description("show tokens, cache hits and cost")
    .action(async () => (await import("./usage.ts")).usage());
  program
    .command("backup <file>")
    .description("write the data, skills and workspace to a new file, even while the bot runs")
    .action(async (file) => (await import("./backup.ts")).backup(file));
  program
    .command("restore <file>")
    .description("fill an empty SQLite or Postgres store from a backup")
    .action(async (file) => (await import("./restore.ts")).restore(file));
  program
    .command("judge")
    .description("work with the judge")
    .command("eval <file>")
    .description("score the judge on labelled cases, one JSON object a line")
    .option("--local", "score only the stage that needs no model")
    .option("--json", "print the result as JSON")
    .action(async (file, options) => (await import("./judge-eval.ts")).judgeEval(file, options));

  try {
    await program.parseAsync(argv);
  } catch (error) {
    const { failures, formatCheck } = await import("../lib/check.ts");
    const checks = failures(program.args[0] ?? "roundtable", error);
    console.error(checks.map(formatCheck).join("\n"));
    process.exitCode = 1;
  }
  // Provider clients and plugins may leave sockets and timers open.
  await flushOutput();
  process.exit();
}
