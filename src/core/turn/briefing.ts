// What an agent is given to read in a turn, gathered from the features, with secrets masked.
import type { Speaker } from "../../lib/access.ts";
import type { Opening, RunOptions, Section } from "../../pi/run-options.ts";
import type { ToolOutcome, ToolRequest, ToolSpec } from "../../pi/tools.ts";
import { roomIn } from "../../pi/window.ts";
import type { Basics, Core } from "../core.ts";
import type { Feature } from "../feature.ts";
import { envelop, joinPassages, note, type Passage } from "../inbox/envelope.ts";
import type { Input } from "../inbox/input.ts";
import type { Attempt, Turn } from "../records/turn.ts";
import { promptFor } from "../team/prompt.ts";

const MOST_NAMED = 24;

type RunApproved = (request: ToolRequest) => Promise<ToolOutcome>;

/** All that shapes an attempt's requests, but for the transcript. `author` wrote the inputs, and after a go-ahead the turn may work for someone else. */
export async function briefingOf(
  core: Core<"chat" | "turns" | "team">,
  features: Feature[],
  attempt: Attempt,
  toolbox: { hidden: string[]; declarations: ToolSpec[] },
  author: Speaker,
  run: RunApproved,
): Promise<Omit<RunOptions, "transcript" | "callTool">> {
  const { model, effort, fast, forceTool, hasFallback } = attempt.choice;
  return {
    ...{ model: model.ref, effort, fast, forceTool, hasFallback },
    prompt: await promptOf(core, features, attempt, toolbox.hidden),
    opening: (window) => openingOf(core, features, attempt, passageOf(core, attempt.turn.inputs, author, window), run),
    reader: await core.sessions.readerOf(attempt.person),
    privateTexts: () => privateTextsOf(core, features, attempt),
    tools: toolbox.declarations,
    maxRounds: core.config.limits.toolRounds,
    signal: attempt.turn.signal,
  };
}

async function promptOf(
  { team, secrets, surface }: Core<"chat" | "team">,
  features: Feature[],
  attempt: Attempt,
  hidden: string[],
): Promise<Section[]> {
  const { agent, person, turn } = attempt;
  const roster = person.tier === "guest" ? undefined : await team.roster(person);
  const own = turn.subagent
    ? []
    : [...promptFor(await team.agent(agent), roster), { name: "surface", text: surface.shows }];
  const ofEach = features.map(async (feature) => {
    const prompt = (await feature.prompt?.(attempt)) || [];
    return typeof prompt === "string" ? [{ name: feature.name, text: prompt }] : prompt;
  });
  return [own, ...(await Promise.all(ofEach)), hiddenToolsSection(attempt, hidden)]
    .flat()
    .map((each) => ({ ...each, text: secrets.redact(each.text) }));
}

async function privateTextsOf({ secrets }: Basics, features: Feature[], attempt: Attempt): Promise<string[]> {
  const texts = await Promise.all(features.map((feature) => feature.privateText?.(attempt)));
  return texts.flatMap((text) => (text ? secrets.redact(text) : []));
}

async function openingOf(
  core: Basics,
  features: Feature[],
  attempt: Attempt,
  inputs: Passage,
  run: RunApproved,
): Promise<Opening> {
  const { plan } = attempt.turn;
  let passage = inputs;
  for (const feature of features) passage = (await feature.open?.(attempt, passage, run)) ?? passage;
  const text = [passage.text, ...plan.notes.map(note)].filter(Boolean).join("\n");
  return { text: core.secrets.redact(text), images: passage.images, continues: plan.card !== undefined };
}

export function withFilesRead<Inputs extends Input[]>(
  core: Core<"chat">,
  features: Feature[],
  turn: Turn,
  inputs: Inputs,
): Promise<Inputs> {
  const hear = features.find((feature) => feature.hear)?.hear;
  return core.attachments.read(turn, inputs, hear && ((audio) => hear(turn, audio)));
}

export function passageOf({ calendar }: Basics, inputs: Input[], author: Speaker, window: number): Passage {
  const files = inputs.flatMap(({ enclosures = [] }) => enclosures.filter(({ kept }) => kept));
  const room = roomIn(window, inputs[0]?.kind === "event" ? inputs.length : files.length);
  return joinPassages(inputs.map((input) => envelop(input, author, calendar, room)));
}

/** So that an agent says who could have it done, and not that it cannot be done. */
function hiddenToolsSection({ person }: Attempt, hidden: string[]): Section[] {
  if (hidden.length === 0) return [];
  const names = hidden.slice(0, MOST_NAMED).join(", ") + (hidden.length > MOST_NAMED ? " and more" : "");
  const text = `The speaker's tier, ${person.tier}, hides these tools of yours: ${names}. If a request needs one, say that a higher tier must ask.`;
  return [{ name: "tier", text }];
}
