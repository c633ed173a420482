import { globSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Extension } from "./extension.ts";
import type { NamedCommand } from "./host.ts";

const HOOKS = ["tool_call", "tool_result", "before_agent_start"];
const LIFECYCLE = ["session_start", "session_shutdown", "resources_discover"];
/** An extension does not declare these, so they are looked for in its source. */
const LACKING_CALLS =
  /\.(sendMessage|sendUserMessage|appendEntry|appendUsage|setSessionName|setLabel|setActiveTools|setModel|setThinkingLevel|newSession|navigateTree|switchSession|executeTool|ui\??\.(?!notify\b)\w+|(?<=\bctx\.)(?:abort|shutdown|compact|fork|reload))\s*(?:<[^()]*>)?\(|\.(sessionManager)\b/g;
const NOT_SOURCE = /^(node_modules|(__)?tests?(__)?|examples|scripts)$|\.(test|spec|d)\.ts$/;

/** What an extension gives, and what it uses that the bot does not support. */
export function describeExtension(extension: Extension, allCommands: NamedCommand[], builtIn: string[]): string {
  const { loader, runner, tools, skills, providers } = extension;
  const { extensions: parts, runtime } = loader.getExtensions();
  const events = parts.flatMap(({ handlers }) => [...handlers.keys()]);
  const commands = allCommands.filter((each) => each.extension === extension);
  const registered = runner.getAllRegisteredTools().map(({ definition }) => definition);
  const draws =
    registered.some(({ renderCall, renderResult }) => renderCall ?? renderResult) ||
    parts.some(
      (part) =>
        part.messageRenderers.size || part.entryRenderers?.size || part.toolRenderers || part.markdownTransformer,
    );
  const gives = listed({
    providers: providers.map(({ name }) => name),
    tools: tools.map(({ name }) => (builtIn.includes(name) ? `${name} (in place of the built-in one)` : name)),
    hooks: events.filter((event) => HOOKS.includes(event)),
    commands: commands.filter(({ template }) => template === undefined).map(({ name }) => `/${name}`),
    "prompt templates": commands.filter(({ template }) => template !== undefined).map(({ name }) => `/${name}`),
    skills: skills.map(({ name }) => name),
  });
  const lacks = listed({
    events: events.filter((event) => !HOOKS.includes(event) && !LIFECYCLE.includes(event)),
    calls: sourcesOf(extension).flatMap(lackingCallsIn).sort(),
    "providers registered after loading": [...extension.providerIds].filter(
      (id) => !providers.some(({ name }) => name === id),
    ),
    shortcuts: parts.flatMap(({ shortcuts }) => [...shortcuts.keys()]),
    flags: parts.flatMap(({ flags }) => [...flags.keys()].map((name) => `--${name}`)),
    "MCP servers": runtime.mcpServers.list().map(({ name }) => name),
    "inactive tools": registered.filter((tool) => !tools.includes(tool)).map(({ name }) => name),
    terminal: [...(draws ? ["renderers"] : []), ...(loader.getThemes().themes.length > 0 ? ["themes"] : [])],
    files: [
      ...loader.getSkills().skills.flatMap((skill) => (skills.includes(skill) ? [] : skill.filePath)),
      ...[...loader.getSkills().diagnostics, ...loader.getPrompts().diagnostics].map(
        ({ path, message }) => `${path} (${message.replace(/:?\n.*/s, "")})`,
      ),
    ],
  });
  return `${gives || "nothing that the bot uses"}${lacks && `. Not supported: ${lacks}`}`;
}

function listed(kinds: Record<string, string[]>): string {
  const present = Object.entries(kinds).filter(([, names]) => names.length > 0);
  return present.map(([kind, names]) => `${kind} ${[...new Set(names)].join(", ")}`).join("; ");
}

function sourcesOf({ path }: Extension): string[] {
  const isFile = statSync(path).isFile();
  if (isFile && !/^index\./.test(basename(path))) return [path];
  const cwd = isFile ? dirname(path) : path;
  const files = globSync("**/*.{ts,js,mjs}", { cwd, exclude: (file) => NOT_SOURCE.test(basename(file)) });
  return files.map((file) => join(cwd, file)).filter((file) => statSync(file).isFile());
}

function lackingCallsIn(file: string): string[] {
  return [...readFileSync(file, "utf8").matchAll(LACKING_CALLS)].map(([, call, field = ""]) =>
    call === "sendUserMessage" ? `${call} (outside a command)` : (call?.replace("?", "") ?? field),
  );
}
