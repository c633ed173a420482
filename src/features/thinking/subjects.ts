import { conversationOf } from "../../core/commands.ts";
import type { Core } from "../../core/core.ts";
import { supports } from "../../core/models/effort.ts";
import type { Route } from "../../core/models/routes.ts";
import type { Invocation } from "../../core/surface-hooks.ts";
import { type Agent, isGroup } from "../../core/team/member.ts";
import type { Level } from "../../lib/levels.ts";
import { Problem } from "../../lib/problem.ts";
import { whyUnusable } from "../../pi/logins.ts";
import type { ModelInfo } from "../../pi/models.ts";

/** The agent where a command was typed, and what it runs on there. */
export interface Subject {
  agent: Agent;
  model: ModelInfo;
  route?: Route;
  pinned?: Level;
}

/** Works also for an agent whose model is not known any more. */
export async function agentAt(core: Core<"team" | "models">, invocation: Invocation): Promise<Agent> {
  const agent = await core.team.lookUp(conversationOf(invocation).host);
  if (!isGroup(agent)) return agent;
  throw new Problem("In a group, each member has its own settings.", "Use the command in that agent's channel.");
}

export async function subjectAt(core: Core<"team" | "models">, invocation: Invocation): Promise<Subject> {
  const { models, chooser } = core;
  const agent = await agentAt(core, invocation);
  const { ref, route } = await chooser.intended(agent, conversationOf(invocation).id);
  const model = models.find(ref);
  if (!model) throw whyUnusable(models, ref);
  return { agent, model, route, pinned: await chooser.pinOf(ref) };
}

/** `edit` must leave the agent's model alone. */
export function changeSubject(
  core: Core<"team" | "models">,
  invocation: Invocation,
  edit: (subject: Subject) => Agent,
): Promise<Subject> {
  const { team } = core;
  return team.edit(async () => {
    const subject = await subjectAt(core, invocation);
    const agent = edit(subject);
    await team.save(agent);
    return { ...subject, agent };
  });
}

export function describeEffort({ agent: { thinking }, model, route, pinned }: Subject): string {
  if (thinking === "provider" && supports(model, thinking)) return "default: the provider chooses";
  if (thinking && thinking !== "provider") {
    return supports(model, thinking) ? thinking : `${thinking}, which this model runs as ${model.fit(thinking)}`;
  }
  if (route?.thinking) return `auto: the ${route.size} tier sets ${model.fit(route.thinking)}`;
  return pinned ? `auto: the config pins ${model.fit(pinned)}` : "auto: the judge chooses";
}
