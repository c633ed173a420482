import type { Api, Model } from "@earendil-works/pi-ai";
import {
  type AgentSession,
  createAgentSession,
  createExtensionRuntime,
  type ModelRuntime,
  type ResourceLoader,
  type SessionManager,
  SettingsManager,
  type ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import type { Config } from "../config/schema.ts";
import type { Level } from "../thinking/levels.ts";

/** A conversation compacts at this size, however large the model's window: every request pays for all of it. */
const COMPACT_AT_TOKENS = 120_000;

interface Parts {
  runtime: ModelRuntime;
  /** Stands in for the runtime's own, so that it sees the requests of compaction and cache warming too. */
  stream: ModelRuntime["streamSimple"];
  model: Model<Api>;
  level: Level;
  manager: SessionManager;
  tools: ToolDefinition[];
}

/** A Pi session that reads nothing from disk: no settings, AGENTS.md, skills or extensions. */
export async function openAgentSession(config: Config, parts: Parts): Promise<AgentSession> {
  const { runtime, stream, model, tools } = parts;
  const modelRuntime = new Proxy(runtime, {
    get(target, key) {
      const member: unknown = Reflect.get(target, key);
      if (key === "streamSimple") return stream;
      return typeof member === "function" ? member.bind(target) : member;
    },
  });
  const { session } = await createAgentSession({
    cwd: config.workDir,
    agentDir: config.agentDir,
    modelRuntime,
    model,
    thinkingLevel: parts.level,
    settingsManager: SettingsManager.inMemory({ ...config.pi, compaction: compactionFor(model, config.pi.compaction) }),
    resourceLoader: noResources(),
    sessionManager: parts.manager,
    customTools: tools,
    tools: tools.map(({ name }) => name),
  });
  return session;
}

/** Pi's fixed sizes leave a small window no room, so they shrink with it. */
function compactionFor(model: Model<Api>, chosen: Config["pi"]["compaction"]): Config["pi"]["compaction"] {
  const quarter = Math.floor(model.contextWindow / 4);
  return {
    reserveTokens: Math.max(Math.min(16_384, quarter), model.contextWindow - COMPACT_AT_TOKENS),
    keepRecentTokens: Math.min(20_000, quarter),
    ...chosen,
  };
}

/** Each request is given its prompt. This one only keeps Pi from building its coding assistant's. */
function noResources(): ResourceLoader {
  const extensions = { extensions: [], errors: [], runtime: createExtensionRuntime() };
  return {
    getExtensions: () => extensions,
    getSkills: () => ({ skills: [], diagnostics: [] }),
    getPrompts: () => ({ prompts: [], diagnostics: [] }),
    getThemes: () => ({ themes: [], diagnostics: [] }),
    getAgentsFiles: () => ({ agentsFiles: [] }),
    getSystemPrompt: () => "Roundtable",
    getSystemPromptSource: () => undefined,
    getAppendSystemPrompt: () => [],
    getAppendSystemPromptSources: () => [],
    extendResources: () => {},
    reload: async () => {},
  };
}
