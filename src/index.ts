export { z } from "zod";
export { env } from "./config/env.ts";
export {
  type Command,
  type CommandContext,
  type CommandOption,
  type CommandValues,
  definePlugin,
  defineTool,
  type Menu,
  type Plugin,
  type Tool,
  type ToolContext,
  type TurnContext,
} from "./config/plugin.ts";
export type { RoundtableConfig } from "./config/schema.ts";
export type { Speaker, Tier } from "./lib/access.ts";
