// The least that a Discord bot on Pi can be: one session, and no judge, storage, tools or webhooks.
// It takes the API's address and the token as arguments, and reads data/pi/models.json.
// JavaScript, so that it does not pay for loading Node's TypeScript support.
import { createRequire, enableCompileCache, flushCompileCache } from "node:module";

// Roundtable has this cache too, and it must be on before the libraries load.
enableCompileCache();
const discord = createRequire(import.meta.url)("discord.js");
const { createAgentSession, createExtensionRuntime, ModelRuntime, SessionManager, SettingsManager } = await import(
  "@earendil-works/pi-coding-agent"
);

const [api, token] = process.argv.slice(2);
const modelRuntime = await ModelRuntime.create({ authPath: "data/pi/auth.json", modelsPath: "data/pi/models.json" });
const extensions = { extensions: [], errors: [], runtime: createExtensionRuntime() };
const { session } = await createAgentSession({
  modelRuntime,
  model: modelRuntime.getModel("scripted", "main"),
  tools: [],
  sessionManager: SessionManager.inMemory(),
  settingsManager: SettingsManager.inMemory({ cacheWarming: "off" }),
  resourceLoader: {
    getSystemPrompt: () => "You answer questions.",
    getSystemPromptSource: () => undefined,
    getAppendSystemPrompt: () => [],
    getAppendSystemPromptSources: () => [],
    getExtensions: () => extensions,
    getSkills: () => ({ skills: [], diagnostics: [] }),
    getPrompts: () => ({ prompts: [], diagnostics: [] }),
    getThemes: () => ({ themes: [], diagnostics: [] }),
    getAgentsFiles: () => ({ agentsFiles: [] }),
    extendResources() {},
    async reload() {},
  },
});

const { Guilds, GuildMessages, MessageContent } = discord.GatewayIntentBits;
const client = new discord.Client({ intents: [Guilds, GuildMessages, MessageContent], rest: { api } });
client.on(discord.Events.MessageCreate, async ({ author, content, channel }) => {
  if (author.bot) return;
  await session.prompt(content);
  await channel.send(session.getLastAssistantText());
});
await client.login(token);
flushCompileCache();
