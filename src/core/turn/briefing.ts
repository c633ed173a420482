// What an agent is given to read in a turn, gathered from the features, with secrets masked.
import type { Speaker } from "../../lib/access.ts";
import type { Opening, Section } from "../../pi/assignment.ts";
import type { ToolOutcome, ToolRequest } from "../../pi/tools.ts";
import { roomIn } from "../../pi/window.ts";
import type { Core } from "../core.ts";
import type { Feature } from "../feature.ts";
import { envelop, joinPassages, note } from "../inbox/envelope.ts";
import type { Attempt } from "../records/turn.ts";
import { promptFor } from "../team/prompt.ts";

export async function promptOf(core: Core, features: Feature[], attempt: Attempt): Promise<Section[]> {
  const { team, secrets, surface } = core;
  const { agents, groups } = await team.roster();
  const own = [...promptFor(await team.agent(attempt.agent), agents, groups), { name: "surface", text: surface.shows }];
  const ofEach = features.map(async (feature) => {
    const prompt = (await feature.prompt?.(attempt)) || [];
    return typeof prompt === "string" ? [{ name: feature.name, text: prompt }] : prompt;
  });
  return [own, ...(await Promise.all(ofEach))].flat().map((each) => ({ ...each, text: secrets.redact(each.text) }));
}

export async function privateTextsOf({ secrets }: Core, features: Feature[], attempt: Attempt): Promise<string[]> {
  const texts = await Promise.all(features.map((feature) => feature.privateText?.(attempt)));
  return texts.flatMap((text) => (text ? secrets.redact(text) : []));
}

interface Occasion {
  attempt: Attempt;
  /** Who wrote the inputs. After a go-ahead, the turn may work for someone else. */
  author: Speaker;
  window: number;
  /** Makes a call that has its go-ahead. */
  run(request: ToolRequest): Promise<ToolOutcome>;
}

export async function openingOf(
  { calendar, secrets }: Core,
  features: Feature[],
  { attempt, author, window, run }: Occasion,
): Promise<Opening> {
  const { inputs, plan } = attempt.turn;
  const files = inputs.flatMap(({ enclosures = [] }) => enclosures.filter(({ kept }) => kept));
  const room = roomIn(window, inputs[0].kind === "event" ? inputs.length : files.length);
  let passage = joinPassages(inputs.map((input) => envelop(input, author, calendar, room)));
  for (const feature of features) passage = (await feature.open?.(attempt, passage, run)) ?? passage;
  const text = [passage.text, ...plan.notes.map(note)].filter(Boolean).join("\n");
  return { text: secrets.redact(text), images: passage.images };
}
