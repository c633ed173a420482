import {
  type APIApplicationCommandOption,
  type APIApplicationCommandStringOption,
  ApplicationCommandOptionType,
  type RESTPostAPIChatInputApplicationCommandsJSONBody,
} from "discord.js";
import type { Command } from "../../config/plugin.ts";
import { cut } from "../../lib/text/words.ts";

type Described = Pick<Command<never>, "name" | "description" | "options" | "suggest">;

interface Node {
  name: string;
  description: string;
  options: APIApplicationCommandOption[];
}

/** Commands such as `roundtable schedule list`, as the tree that Discord registers. */
export function commandTree(commands: Described[]): RESTPostAPIChatInputApplicationCommandsJSONBody[] {
  return nodesAt(0, commands);
}

function nodesAt(depth: number, commands: Described[]): Node[] {
  const byWord = Map.groupBy(commands, ({ name }) => name.split(" ")[depth] ?? "");
  return [...byWord].map(([name, within]) => {
    const leaf = within.find((command) => command.name.split(" ").length === depth + 1);
    if (leaf) return { name, description: cut(leaf.description, 100), options: optionsOf(leaf) };
    const children = nodesAt(depth + 1, within);
    return {
      name,
      description: cut(children.map((child) => child.name).join(", "), 100),
      options: children.map(nested),
    };
  });
}

function nested(node: Node): APIApplicationCommandOption {
  const { Subcommand, SubcommandGroup } = ApplicationCommandOptionType;
  const type = node.options[0]?.type === Subcommand ? SubcommandGroup : Subcommand;
  return { ...node, type } as APIApplicationCommandOption;
}

function optionsOf({ options = [], suggest }: Described): APIApplicationCommandStringOption[] {
  const requiredFirst = options.toSorted((a, b) => Number(b.required ?? false) - Number(a.required ?? false));
  return requiredFirst.map(({ name, description, required, choices }) => ({
    type: ApplicationCommandOptionType.String,
    name,
    description: cut(description, 100),
    required,
    ...(choices
      ? { choices: choices.map((value) => ({ name: value, value })) }
      : { autocomplete: suggest !== undefined }),
  }));
}
