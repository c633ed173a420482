import { MEMBER_TIERS } from "../lib/access.ts";
import { schemaOf } from "../lib/json-schema.ts";
import { explain, Problem } from "../lib/problem.ts";
import { fits } from "../lib/text/words.ts";
import type { Command, CommandOption, Plugin, Tool } from "./plugin.ts";

const TAKEN_TOOLS = ["mcp__*"];
/** Listed because this check runs before the app is built. A test keeps the lists complete. */
const TAKEN_COMMANDS = ["roundtable", "model", "effort", "fast", "automodel", "external-thinking"];
const TERMINAL_COMMANDS = ["talk", "help", "quit"];
/** Discord's limit on a command's options, and on an option's choices. */
const MOST_CHOICES = 25;
const WORD = /^[a-z0-9_-]{1,32}$/;

export function isCommandTaken(word: string, plugins: Plugin[]): boolean {
  const ofPlugins = plugins.flatMap(({ commands = [] }) => commands.map(({ name }) => name.split(" ")[0]));
  return [...TAKEN_COMMANDS, ...TERMINAL_COMMANDS, ...ofPlugins].includes(word);
}

/** Finds at start what would otherwise fail every request to a model, or the registration of all commands. */
export function checkPlugins(plugins: Plugin[]): void {
  const tools = [...TAKEN_TOOLS];
  const commands = [...TAKEN_COMMANDS, ...TERMINAL_COMMANDS];
  for (const plugin of plugins) {
    const refuse = (what: string, fault: string | undefined): void => {
      if (fault) throw new Problem(`config plugins: in ${plugin.name}, ${what} ${fault}.`, "See docs/plugins.md.");
    };
    for (const key of ["tools", "commands"] as const) {
      const list = plugin[key] ?? [];
      if (!Array.isArray(list) || !list.every(Boolean)) refuse(key, "must be an array, with nothing missing from it");
    }
    for (const tool of plugin.tools ?? []) {
      refuse(`the tool ${tool.name}`, sharedFault(tool) ?? toolFault(tool, tools));
      tools.push(tool.name);
    }
    for (const command of plugin.commands ?? []) {
      refuse(`the command ${command.name}`, sharedFault(command) ?? commandFault(command, commands));
      commands.push(command.name);
    }
    if (plugin.prompt !== undefined && typeof plugin.prompt !== "function") refuse("prompt", "must be a function");
  }
}

function sharedFault({ name, description, tier, run }: Tool | Command): string | undefined {
  if (typeof name !== "string" || !description) return "needs a name and a description";
  if (tier !== undefined && !MEMBER_TIERS.some((each) => each === tier))
    return `has a tier that is not one of ${MEMBER_TIERS.join(", ")}`;
  return typeof run === "function" ? undefined : "needs a run function";
}

function toolFault(tool: Tool, others: string[]): string | undefined {
  if (!/^[\w-]{1,64}$/.test(tool.name)) return "needs a name of up to 64 letters, digits, _ and -";
  if (others.some((other) => fits(tool.name, other))) return "has a name that is taken";
  if (tool.hold !== undefined && typeof tool.hold !== "function")
    return "needs hold to be a function, such as () => true";
  try {
    return "properties" in schemaOf(tool.parameters) ? undefined : "needs z.object({ ... }) as its parameters";
  } catch (error) {
    return `needs z.object({ ... }) as its parameters, in a form that JSON Schema can express (${explain(error)})`;
  }
}

function commandFault({ name, options = [] }: Command, others: string[]): string | undefined {
  const words = name.split(" ");
  if (words.length > 3 || !words.every((word) => WORD.test(word)))
    return "needs a name of one to three lower-case words";
  const overlaps = (other: string): boolean => `${other} `.startsWith(`${name} `) || `${name} `.startsWith(`${other} `);
  if (others.some(overlaps)) return "has a name that is taken, or begins another";
  const distinct = new Set(options.map((option) => option.name)).size === options.length;
  if (!distinct || options.length > MOST_CHOICES)
    return `needs at most ${MOST_CHOICES} options, each with its own name`;
  return options.map(optionFault).find(Boolean);
}

function optionFault({ name = "", description, choices = [] }: CommandOption): string | undefined {
  if (!WORD.test(name) || !description) return "needs options with a lower-case name and a description";
  const fitDiscord = choices.every((choice) => typeof choice === "string" && /^.{1,100}$/.test(choice));
  if (fitDiscord && choices.length <= MOST_CHOICES) return undefined;
  return `needs at most ${MOST_CHOICES} choices for ${name}, each a text of 1 to 100 characters`;
}
