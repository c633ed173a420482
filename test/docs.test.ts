import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { z } from "zod";
import { configSchema } from "../src/config/schema.ts";
import { startStage } from "./support/stage.ts";
import { offeredIn } from "./support/tool-user.ts";

const ROOT = join(import.meta.dirname, "..");
const PAGES = globSync("docs/*.md", { cwd: ROOT });
const read = (page: string) => readFileSync(join(ROOT, page), "utf8");

/** Those of `names` that no code span in the pages starts with. A record's own keys are written `<name>`. */
function missingFrom(pages: string[], names: string[]): string[] {
  const text = pages
    .map(read)
    .join("\n")
    .replaceAll(/\.<\w+>|\[\]/g, "");
  return names.filter((name) => !text.includes(`\`${name}\``) && !text.includes(`\`${name} `));
}

function keysOf({ properties, items, additionalProperties }, path = ""): string[] {
  if (properties)
    return Object.entries(properties).flatMap(([key, inner]) => keysOf(inner, path ? `${path}.${key}` : key));
  const element = items ?? additionalProperties;
  return element?.properties ? keysOf(element, path) : [path];
}

function commandsOf({ name, options = [] }, before = "/"): string[] {
  const subcommands = options.filter(({ type }) => type <= 2);
  return subcommands.length > 0 ? subcommands.flatMap((sub) => commandsOf(sub, `${before}${name} `)) : [before + name];
}

test("the configuration page names every key", () => {
  const keys = keysOf(z.toJSONSchema(configSchema, { io: "input", unrepresentable: "any" }));
  expect(keys).toContain("pi.retry.provider.timeoutMs");
  // The entries under mcpServers are described under mcp.
  const described = [...keys.map((key) => key.replace(/^mcpServers\./, "mcp.")), "mcpServers"];
  expect(missingFrom(["docs/configuration.md"], described)).toEqual([]);
});

test("the docs name every tool, chat command and command of the command line", async (context) => {
  const stage = await startStage(context);
  await stage.discord.owner.run(stage.entry, "/external-thinking on", { mode: "soft" });
  await stage.ask("Hello", "Done.");
  const tools = offeredIn(stage.requests("agent")[0]);
  const registered = stage.discord.requests.find(({ line }) => /^PUT .*\/commands$/.test(line));
  const chatCommands = registered.body.flatMap((command) => commandsOf(command));
  const { stdout } = await stage.run(["--help"]);
  const commands = [...stdout.matchAll(/^ {2}(?!help)([a-z]+)/gm)].map(([, name]) => `roundtable ${name}`);

  expect([...tools, ...chatCommands, ...commands]).toEqual(
    expect.arrayContaining(["think", "bash", "/roundtable schedule list", "roundtable doctor"]),
  );
  expect(missingFrom(PAGES, tools)).toEqual([]);
  expect(missingFrom(["docs/discord.md"], chatCommands)).toEqual([]);
  expect(missingFrom(["docs/getting-started.md"], commands)).toEqual([]);
});

test("the README lists every page, and every link between pages leads somewhere", () => {
  expect(PAGES.filter((page) => !read("README.md").includes(`(${page})`))).toEqual([]);
  const slug = (heading: string) =>
    heading
      .toLowerCase()
      .replaceAll(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  const broken = ["README.md", ...PAGES].flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      if (!existsSync(join(ROOT, target))) return `${page}: ${link}`;
      const headings = anchor ? [...read(target).matchAll(/^#+ (.*)$/gm)].map(([, heading]) => slug(heading)) : [];
      return anchor && !headings.includes(anchor) ? `${page}: ${link}` : [];
    }),
  );
  expect(broken).toEqual([]);
});
