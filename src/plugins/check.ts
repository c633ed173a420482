import { TIERS } from "../people/access.ts";
import { explain, Problem } from "../runtime/problem.ts";
import { schemaOf } from "../turns/toolbox.ts";
import type { Command, Plugin, Tool } from "./plugin.ts";

/** Names of built-in tools and commands, as patterns. A test keeps this list complete. */
const TAKEN_TOOLS =
  /^(agent_(list|get|create|update)|group_(create|update)|(un)?archive|message_agent|channel_read|ask_user|web_read|think|delegate_task|memory_(add|search|remove)|schedule_(create|list|update|cancel)|skill_(read|write|delete)|attachment_read|bash|read|write|edit|send_file|notify_owner|mcp__.*)$/;
const TAKEN_COMMANDS = /^(roundtable|model|effort|fast|automodel|external-thinking|talk|help|quit)( |$)/;
const WORD = /^[a-z0-9_-]{1,32}$/;

/** Finds at start what would otherwise fail every request to a model, or the registration of all commands. */
export function checkPlugins(plugins: Plugin[]): void {
  const tools: string[] = [];
  const commands: string[] = [];
  for (const plugin of plugins) {
    const refuse = (what: string, fault: string | undefined): void => {
      if (fault) throw new Problem(`config plugins: in ${plugin.name}, ${what} ${fault}.`, "See docs/plugins.md.");
    };
    for (const tool of plugin.tools ?? []) {
      refuse(`the tool ${tool.name}`, sharedFault(tool) ?? toolFault(tool, tools));
      tools.push(tool.name);
    }
    for (const command of plugin.commands ?? []) {
      refuse(`the command ${command.name}`, sharedFault(command) ?? commandFault(command, commands));
      commands.push(command.name);
    }
    refuse(
      "prompt",
      plugin.prompt !== undefined && typeof plugin.prompt !== "function" ? "must be a function" : undefined,
    );
  }
}

function sharedFault({ name, description, tier, run }: Tool | Command): string | undefined {
  if (typeof name !== "string" || !description) return "needs a name and a description";
  if (tier !== undefined && !TIERS.includes(tier)) return `has a tier that is not one of ${TIERS.join(", ")}`;
  return typeof run === "function" ? undefined : "needs a run function";
}

function toolFault(tool: Tool, others: string[]): string | undefined {
  if (!/^[\w-]{1,64}$/.test(tool.name)) return "needs a name of up to 64 letters, digits, _ and -";
  if (TAKEN_TOOLS.test(tool.name) || others.includes(tool.name)) return "has a name that is taken";
  if (tool.hold !== undefined && typeof tool.hold !== "function")
    return "needs hold to be a function, such as () => true";
  try {
    return "properties" in schemaOf(tool) ? undefined : "needs z.object({ ... }) as its parameters";
  } catch (error) {
    return `needs z.object({ ... }) as its parameters, in a form that JSON Schema can express (${explain(error)})`;
  }
}

function commandFault({ name, options = [] }: Command, others: string[]): string | undefined {
  const words = name.split(" ");
  if (words.length > 3 || !words.every((word) => WORD.test(word)))
    return "needs a name of one to three lower-case words";
  const overlaps = (other: string): boolean => `${other} `.startsWith(`${name} `) || `${name} `.startsWith(`${other} `);
  if (TAKEN_COMMANDS.test(name) || others.some(overlaps)) return "has a name that is taken, or begins another";
  const wellFormed = options.every(
    (option) => WORD.test(option.name) && option.description && (option.choices ?? []).length <= 25,
  );
  return wellFormed ? undefined : "needs options with a lower-case name, a description and at most 25 choices";
}
