import type { Plugin } from "../../config/plugin.ts";
import type { PluginTest, PluginTestOptions } from "./types.ts";

/** Starts the bot in this process, in a temporary folder, with a scripted model. It needs no account and no config. */
export async function testPlugin(plugin: Plugin, options: PluginTestOptions = {}): Promise<PluginTest> {
  const { PluginDriver } = await import("./driver.ts");
  return PluginDriver.start(plugin, options);
}
