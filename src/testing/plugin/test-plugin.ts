import type { Plugin } from "../../config/plugin.ts";
import type { PluginTest, PluginTestOptions } from "./types.ts";

/** Starts the bot in this process, in a temporary folder, with a scripted model. It needs no account and no config. */
export async function testPlugin(plugin: Plugin, options: PluginTestOptions = {}): Promise<PluginTest> {
  return (await import("./driver.ts")).drive(plugin, options);
}
