export { until } from "./common/until.ts";
export { LoopbackDiscord } from "./discord/loopback-discord.ts";
export type { Person, SayOptions } from "./discord/person.ts";
export type { Fault, RestRequest } from "./discord/rest.ts";
export type { PermissionName } from "./discord/world/permissions.ts";
export type { Channel, DiscordOptions, Guild, Interaction, Message, User, Webhook } from "./discord/world/records.ts";
export type { ModelRequest } from "./model/request.ts";
export { type ModelReply, type ModelScript, ScriptedModel } from "./model/scripted-model.ts";
export { type PluginTest, type PluginTestOptions, type ToolCallResult, testPlugin } from "./plugin/test-plugin.ts";
