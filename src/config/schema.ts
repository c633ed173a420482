import { z } from "zod";
import { MEMBER_TIERS, reaches, TIERS } from "../lib/access.ts";
import { isHost } from "../lib/hosts.ts";
import { LEVELS, type Level } from "../lib/levels.ts";
import {
  botToken,
  collectionName,
  discordId,
  idOrLink,
  level,
  modelRef,
  optional,
  teamName,
  timeZone,
  webUrl,
} from "./fields.ts";
import type { Layers } from "./layers.ts";
import { mcp, mcpServers } from "./mcp.ts";
import { COORDINATOR, DASHBOARD } from "./names.ts";
import type { Plugin } from "./plugin.ts";
import { repositories } from "./repositories.ts";

const text = z.string().min(1);
const texts = z.array(text).default([]);
const whole = z.int().positive();
const seconds = z.number().positive().max(86_400);
const cap = z.union([z.number().nonnegative(), z.literal(false)], {
  error: "expected an amount, or false.\nWrite a number without quotes, or false to lift the cap.",
});

const site = z
  .string()
  .transform(
    (written) => URL.parse(written.includes("://") ? written.trim() : `https://${written.trim()}`)?.origin ?? "",
  )
  .refine((origin) => /^https?:\/\/[^*]+$/.test(origin), "not a site.\nWrite it like https://example.com.");
const circle = { users: z.array(discordId).default([]), roles: z.array(discordId).default([]) };
const route = z.strictObject({ model: modelRef, thinking: level.optional() });

const agent = z.strictObject({
  name: teamName.refine((name) => name !== DASHBOARD, "the bot has a channel of that name.\nChoose another."),
  displayName: z.string().trim().min(1).max(80),
  prompt: z.string(),
  model: optional(modelRef),
  thinking: z.enum([...LEVELS, "auto", "default", "provider"]).optional(),
  tools: z.array(text).optional(),
  access: z.enum(TIERS).optional(),
  channels: z.array(idOrLink("channel")).optional(),
});

const trigger = z.strictObject({
  agent: teamName,
  prompt: z.string().optional(),
  tier: z.enum(MEMBER_TIERS).default("member"),
  secret: optional(
    z.string().trim().min(8, "it is too short to be safe.\nMake one with `openssl rand -hex 24`, and keep it in .env."),
  ),
  from: z.array(discordId).default([]),
});

export type Trigger = z.output<typeof trigger>;

const compactionTokens = { reserveTokens: whole.optional(), keepRecentTokens: whole.optional() };

const extension = z.strictObject({
  source: text,
  allow: texts,
  trusted: z.boolean().default(false),
  timeout: seconds.default(60),
});

export type ExtensionEntry = z.output<typeof extension>;

const piSettings = z.strictObject({
  extensions: z
    .array(
      z.union([text.transform((source) => extension.parse({ source })), extension], {
        error: 'not an extension.\nWrite a path, a package\'s name, or { source: "name", allow: ["tool"] }.',
      }),
    )
    .default([]),
  thinkingBudgets: z.partialRecord(z.enum(["minimal", "low", "medium", "high"]), whole).optional(),
  modelThinkingLevels: z.record(modelRef, level).default({}),
  cacheRetention: z.enum(["long", "short"]).default("long"),
  cacheWarming: z.enum(["off", "streaming", "idle"]).default("off"),
  compaction: z
    .strictObject({
      enabled: z.boolean().optional(),
      ...compactionTokens,
      modelOverrides: z.record(modelRef, z.strictObject(compactionTokens)).optional(),
    })
    .optional(),
  retry: z
    .strictObject({
      enabled: z.boolean().optional(),
      maxRetries: z.int().nonnegative().optional(),
      baseDelayMs: z.int().nonnegative().optional(),
      maxAgentDelayMs: z.int().nonnegative().optional(),
      provider: z
        .strictObject({
          timeoutMs: whole.max(86_400_000).optional(),
          maxRetries: z.int().nonnegative().optional(),
          maxRetryDelayMs: z.int().nonnegative().optional(),
        })
        .optional(),
    })
    .optional(),
});

const plugin = z.custom<Plugin>(
  (value) => typeof (value as Partial<Plugin> | null)?.name === "string" && typeof value === "object",
  "not a plugin.\nList what definePlugin({ name, ... }) returns.",
);

export const configSchema = z.strictObject({
  model: modelRef,
  thinking: level.default("medium"),
  judge: z
    .strictObject({
      model: optional(modelRef),
      thinking: level.optional(),
      threshold: z.number().min(0).max(1).default(0.6),
      timeoutMs: whole.max(600_000).default(8000),
      headStart: z.boolean().default(true),
    })
    .prefault({}),
  delegation: z.strictObject({ model: optional(modelRef), thinking: level.default("medium") }).prefault({}),
  dataDir: optional(text),
  agentDir: optional(text),
  workDir: optional(text),
  discord: z
    .strictObject({
      token: optional(botToken),
      guild: optional(idOrLink("guild")),
      entryChannel: optional(idOrLink("channel")),
      apiUrl: optional(webUrl),
    })
    .prefault({}),
  owner: z.strictObject({ id: optional(discordId), name: optional(text) }).prefault({}),
  agents: z
    .array(agent)
    .refine(
      (agents) => new Set(agents.map(({ name }) => name)).size === agents.length,
      "two agents have the same name.\nGive each its own.",
    )
    .refine((agents) => {
      const channels = agents.flatMap((each) => [...new Set(each.channels)]);
      return new Set(channels).size === channels.length;
    }, "two agents have the same one among their channels.\nKeep it for one of them.")
    .refine(
      (agents) => agents.every(({ name, access = "member" }) => name !== COORDINATOR || reaches("member", access)),
      "the coordinator is there for every member.\nLeave its access out.",
    )
    .default([]),
  access: z
    .strictObject({
      admins: z.strictObject(circle).prefault({}),
      members: z.strictObject({ ...circle, everyone: z.boolean().default(false) }).prefault({}),
      helpRole: optional(discordId),
    })
    .prefault({}),
  toolTiers: z.record(text, z.enum(TIERS)).default({}),
  hold: texts,
  shell: z.literal(["auto", "virtual", "sandbox", "host", false]).default("auto"),
  sandbox: z
    .strictObject({
      domains: z
        .array(z.string().refine(isHost, "not a host.\nWrite it like github.com, *.example.com or 10.0.0.5:8080."))
        .default([]),
      readable: texts,
      env: z
        .union([z.record(text, z.string()), z.array(text)], {
          error: 'expected variables.\nWrite { NPM_TOKEN: env("NPM_TOKEN") }, or a list of names to pass on.',
        })
        .default({}),
    })
    .prefault({}),
  repositories,
  limits: z
    .strictObject({
      toolRounds: whole.default(40),
      commandSeconds: seconds.default(120),
      jobMinutes: z
        .number()
        .positive()
        .max(24 * 60)
        .default(60),
      modelCalls: whole.default(16),
      tasksAtOnce: whole.default(4),
      queue: whole.default(500),
      messagesPerMinute: whole.default(300),
      guestMessagesPerDay: whole.default(30),
    })
    .prefault({}),
  web: z
    .strictObject({
      searxngUrl: optional(webUrl),
      allowRanges: z
        .array(z.union([z.cidrv4(), z.cidrv6()], { error: "not an address range.\nWrite it like 192.168.1.0/24." }))
        .default([]),
    })
    .prefault({}),
  browser: z
    .strictObject({
      path: optional(text),
      secrets: z.record(text, z.strictObject({ site, value: text })).default({}),
      seconds: seconds.default(30),
      memoryMb: whole.min(500).default(1500),
    })
    .prefault({}),
  transcription: z
    .strictObject({
      baseUrl: optional(webUrl),
      model: optional(text),
      apiKey: optional(text),
      language: optional(text),
    })
    .prefault({}),
  knowledge: z
    .record(collectionName, z.strictObject({ paths: texts, tier: z.enum(TIERS).default("member") }))
    .default({}),
  embeddings: z
    .strictObject({
      baseUrl: optional(webUrl),
      model: optional(text),
      apiKey: optional(text),
      usdPerMillionTokens: z.number().nonnegative().optional(),
    })
    .refine(
      ({ baseUrl, model }) => !baseUrl === !model,
      "it needs both baseUrl and model.\nSet the one that is missing.",
    )
    .prefault({}),
  history: z.strictObject({ channels: z.array(idOrLink("channel")).default([]) }).prefault({}),
  images: z.strictObject({ model: optional(modelRef) }).prefault({}),
  routing: z.strictObject({ simple: route, standard: route.optional(), complex: route }).optional(),
  fallbackModels: z.array(modelRef).default([]),
  enabledModels: z.array(text).optional(),
  pi: piSettings.prefault({}),
  budget: z
    .strictObject({
      dailyUsd: cap.default(25),
      agentDailyUsd: cap.default(false),
      dailyCalls: cap.default(5000),
      guestDailyUsd: cap.default(1),
      projectUsd: z.number().positive().default(5),
    })
    .prefault({}),
  steering: z.boolean().default(true),
  retention: z.strictObject({ days: whole.optional() }).prefault({}),
  display: z.strictObject({ footer: z.boolean().default(true), working: z.boolean().default(true) }).prefault({}),
  timeZone: optional(timeZone),
  mcp,
  mcpServers,
  triggers: z
    .record(z.string().regex(/^[\w-]{1,64}$/, "not a trigger's name.\nUse up to 64 letters, digits, - and _."), trigger)
    .default({}),
  plugins: z.array(plugin).default([]),
  database: z
    .strictObject({
      url: optional(
        z
          .string()
          .regex(/^postgres(ql)?:\/\//, "not a Postgres URL.\nWrite it like postgres://user:password@host/name."),
      ),
    })
    .prefault({}),
  http: z.strictObject({ port: whole.max(65_535).optional(), host: optional(text) }).prefault({}),
});

/** What roundtable.config.ts exports. */
export type RoundtableConfig = z.input<typeof configSchema>;

/** The config with its defaults filled in and its folders absolute. `mcp` holds `mcpServers` too. */
export type Config = Omit<z.output<typeof configSchema>, "mcpServers"> & {
  projectDir: string;
  dataDir: string;
  agentDir: string;
  workDir: string;
  timeZone: string;
  /** By model: the level that `model` or `fallbackModels` ended in. */
  pins: Record<string, Level>;
  layers: Layers;
};
