import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { env } from "../../config/env.ts";
import { splitLevel } from "../../lib/levels.ts";
import { explain, Problem } from "../../lib/problem.ts";
import { count, nearest } from "../../lib/text/words.ts";
import { SECOND } from "../../lib/time.ts";
import { askForOffer } from "../../pi/endpoints/offer.ts";
import { isCopy } from "../../pi/endpoints/ollama.ts";
import type { Server } from "../../pi/endpoints/server.ts";
import { howToRaise, SMALLEST_WINDOW, tooSmall } from "../../pi/endpoints/too-small.ts";
import { Models } from "../../pi/models.ts";
import { apiKey, endpointUrl, word } from "./flags.ts";
import { askSecret, askText, log } from "./prompts.ts";
import type { Setup, Source } from "./setup.ts";

const KEY_VARIABLE = "LOCAL_API_KEY";
const OLLAMA = "http://localhost:11434/v1";
const listing = z.object({ data: z.array(z.object({ id: z.string() })).nullable() });

interface Endpoint {
  baseUrl: string;
  key: string | undefined;
  /** The models that it serves. */
  ids: string[];
}

type Listing = { ids: string[] } | { fault: "key" | "address"; reason: string };

/** Describes a person's own OpenAI-compatible server in models.json. */
export async function addEndpoint(setup: Setup): Promise<Source> {
  const { project, flags } = setup;
  const endpoint = await reach(setup);
  const provider = flags.provider ?? providerIn(flags.model && idAt(endpoint, flags.model), endpoint.ids) ?? "local";
  const judge = (await isJudgeElsewhere(setup, provider, endpoint)) ? undefined : flags.judgeModel;
  const named = [flags.model, judge].flatMap((name) => (name ? idAt(endpoint, withoutProvider(name, provider)) : []));
  // Some servers also answer to names that they do not list, as Ollama does without ":latest".
  for (const id of new Set(named)) {
    if (endpoint.ids.length === 0 || endpoint.ids.includes(id)) continue;
    log.warn(`${endpoint.baseUrl} does not list ${id}. It lists ${nearest(id, endpoint.ids).slice(0, 5).join(", ")}.`);
  }
  const ids = [...new Set([...named, ...endpoint.ids])];
  if (ids.length === 0 && setup.attended) ids.push(await askText("Which model does it run?", word));
  if (ids.length === 0) throw new Problem(`no model is known at ${endpoint.baseUrl}.`, "Name one with --model.");

  const server = { baseUrl: endpoint.baseUrl, headers: headersFor(endpoint.key) };
  const models = endpoint.ids.length > 0 ? await describeModels(server, ids, named) : ids.map((id) => ({ id }));
  if (endpoint.key) project.saveVariable(KEY_VARIABLE, endpoint.key);
  const entry = {
    baseUrl: endpoint.baseUrl,
    api: "openai-completions",
    // Pi takes a provider without a key to have no login.
    apiKey: endpoint.key ? `$${KEY_VARIABLE}` : "none",
    models,
  };
  await describeProvider(project.agentDir, provider, entry);
  return { provider, served: models.map(({ id }) => id) };
}

export function withoutProvider(name: string, provider: string): string {
  return name.startsWith(`${provider}/`) ? name.slice(provider.length + 1) : name;
}

/** An ending such as `:high` is a level, unless the server lists the model with it. */
function idAt({ ids }: Endpoint, written: string): string {
  return ids.includes(written) ? written : splitLevel(written).ref;
}

/** A model's own id may hold a slash, as in Qwen/Qwen3-8B. */
function providerIn(model: string | undefined, ids: string[]): string | undefined {
  return model && !ids.includes(model) ? /^([a-z\d-]+)\//.exec(model)?.[1] : undefined;
}

/** Agents on a local model may have a judge at another provider. */
async function isJudgeElsewhere({ project, flags }: Setup, provider: string, endpoint: Endpoint): Promise<boolean> {
  const ref = flags.judgeModel && idAt(endpoint, flags.judgeModel);
  if (!ref || endpoint.ids.includes(ref) || ref.startsWith(`${provider}/`)) return false;
  const models = await Models.open(project.agentDir, { readOnly: true, config: project.config });
  return models.isChatOrClassifier(ref);
}

async function reach({ flags, attended }: Setup): Promise<Endpoint> {
  const askAddress = (suggested: string): Promise<string> => askText("What is its address?", endpointUrl, suggested);
  let baseUrl = flags.baseUrl ?? (await askAddress(OLLAMA));
  let key = flags.apiKey ?? (env(KEY_VARIABLE) || undefined);
  for (;;) {
    const answer = flags.check ? await listModels(baseUrl, key) : { ids: [] };
    if ("ids" in answer) {
      if (flags.check && answer.ids.length === 0) {
        log.warn(`${baseUrl} lists no chat models. Check the address, and that the server has a model installed.`);
      }
      return { baseUrl, key, ids: answer.ids };
    }
    if (!attended && answer.fault === "key") throw new Problem(answer.reason, "Give its key with --api-key.");
    log.warn(answer.reason);
    if (!attended) return { baseUrl, key, ids: [] };
    if (answer.fault === "key") key = await askSecret("Paste its API key", apiKey);
    else baseUrl = await askAddress(baseUrl);
  }
}

function headersFor(key: string | undefined): Record<string, string> {
  return key ? { authorization: `Bearer ${key}` } : {};
}

async function listModels(baseUrl: string, key: string | undefined): Promise<Listing> {
  try {
    const headers = headersFor(key);
    const response = await fetch(`${baseUrl}/models`, { headers, signal: AbortSignal.timeout(10 * SECOND) });
    if (response.status === 401 || response.status === 403) {
      return { fault: "key", reason: `${baseUrl} ${key ? "does not accept that key" : "needs a key"}.` };
    }
    const listed = listing.safeParse(await response.json().catch(() => undefined)).data?.data ?? [];
    return { ids: listed.map(({ id }) => id).filter((id) => !/embed/i.test(id) && !isCopy(id)) };
  } catch (error) {
    const cause = error instanceof Error && error.cause ? error.cause : error;
    return { fault: "address", reason: `${baseUrl} does not answer (${explain(cause) || "no connection"}).` };
  }
}

async function describeProvider(agentDir: string, provider: string, entry: { baseUrl: string }): Promise<void> {
  const path = join(agentDir, "models.json");
  if (!existsSync(path)) {
    mkdirSync(agentDir, { recursive: true, mode: 0o700 });
    writeFileSync(path, `${JSON.stringify({ providers: { [provider]: entry } }, null, 2)}\n`);
  } else if ((await Models.open(agentDir, { readOnly: true })).known(provider).length > 0) {
    log.info(`${path} was left as it is. Check that its "${provider}" has the baseUrl ${entry.baseUrl}.`);
  } else {
    throw new Problem(
      `${path} exists, and was left as it is.`,
      `Add this under "providers" in it, and run roundtable init again:\n"${provider}": ${JSON.stringify(entry, null, 2)}`,
    );
  }
}

/**
 * The entries for models.json, with what the server says of each model. One whose window is too small is left out,
 * or refused if it was `named` or nothing else is left.
 */
async function describeModels(server: Server, ids: string[], named: string[]): Promise<{ id: string }[]> {
  const entries: { id: string; contextWindow?: number }[] = [];
  const leftOut: Problem[] = [];
  for (const id of ids) {
    const isChosen = named.includes(id) || ids.length === 1;
    const offer = await askForOffer(server, id, { mayLoad: isChosen }).catch(() => undefined);
    if (offer && offer.window < SMALLEST_WINDOW) {
      const problem = tooSmall(id, offer.window, howToRaise(offer));
      if (isChosen) throw problem;
      leftOut.push(problem);
      continue;
    }
    entries.push({ id, contextWindow: offer?.window, ...offer?.thinking });
    if (!offer) continue;
    const copy = offer.copy ? `, through the copy ${offer.copy}, which shares its weights` : "";
    log.info(`${offer.server} gives ${id} a window of ${count(offer.window, "token")}${copy}.`);
  }
  if (entries.length === 0) throw leftOut[0];
  for (const problem of leftOut) log.warn(`Left out: ${explain(problem)}`);
  return entries;
}
