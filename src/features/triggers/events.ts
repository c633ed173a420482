import type { Trigger } from "../../config/schema.ts";
import type { Core } from "../../core/core.ts";
import type { Input, RequestContext } from "../../core/inbox/input.ts";
import { KnownLinks } from "../../core/inbox/known-links.ts";
import { linksIn, linksWritten } from "../../core/inbox/links.ts";
import { triggerPerson } from "../../lib/access.ts";
import { abridge } from "../../lib/text/words.ts";
import { MINUTE } from "../../lib/time.ts";

interface Event extends Pick<Input, "text" | "message" | "enclosures"> {
  /** An event with a key that has been seen is not handled again. */
  key: string;
  context?: Partial<RequestContext>;
}

/** `flood` passes by itself. For `no agent`, the owner has to act. */
interface Refusal {
  cause: "flood" | "no agent";
  reason: string;
}

const LONGEST_EVENT = 20_000;
const MOST_PER_MINUTE = 120;
const MOST_WAITING = 100;

/** Stores an event for the trigger's agent, or tells the owner why not. It gives undefined once the event is stored. */
export function takeEvent(
  core: Core<"chat" | "team">,
  name: string,
  trigger: Trigger,
  event: Event,
): Promise<Refusal | undefined> {
  const { store, inbox, conversations, alerts, clock } = core;
  const { key, text, context: more, ...rest } = event;
  return store.exclusively(`trigger/${name}`, async () => {
    if (await inbox.find(key)) return undefined;
    const refusal = await refusalOf(core, name, trigger);
    if (refusal) {
      await alerts.daily(
        `trigger/${name}/${refusal.cause}`,
        `An event for the trigger ${name} was refused. ${refusal.reason}`,
      );
      return refusal;
    }
    const at = clock();
    const context = { requestId: key, began: at, untrusted: true, unwatched: true, maySkip: true, ...more };
    const about = { person: triggerPerson(name), from: `the trigger ${name}`, at, context };
    const home = await conversations.home(trigger.agent);
    const kept = abridge(text, LONGEST_EVENT);
    await new KnownLinks(core).add([home.id], [...linksWritten(trigger.prompt ?? ""), ...linksOfEvent(kept)]);
    await inbox.add(key, home.id, { ...rest, ...about, kind: "event", text: kept }, "last");
    return undefined;
  });
}

async function refusalOf(
  { config, team, inbox, conversations, clock }: Core<"chat" | "team">,
  name: string,
  { agent }: Trigger,
): Promise<Refusal | undefined> {
  const member = await team.find(agent);
  if (!member || member.archived) {
    const reason = member
      ? `${agent} is archived. Unarchive it, or change triggers.${name}.agent.`
      : `No agent is named ${agent}. Create it, or correct triggers.${name}.agent.`;
    return { cause: "no agent", reason };
  }
  const { id } = triggerPerson(name);
  const perMinute = Math.min(MOST_PER_MINUTE, config.limits.messagesPerMinute);
  if ((await inbox.sentBetween(id, clock() - MINUTE, clock(), undefined, "event")) >= perMinute) {
    return { cause: "flood", reason: `It takes ${perMinute} events in a minute. Send fewer.` };
  }
  // Events must leave room in the queue for people.
  const waiting = Math.min(MOST_WAITING, Math.ceil(config.limits.queue / 2));
  const home = conversations.homeId(agent);
  if (((await inbox.backlog(home)).get(home) ?? 0) < waiting) return undefined;
  return { cause: "flood", reason: `${waiting} events or messages wait for ${agent} already. Send fewer.` };
}

/** The pages that an event links to, also where JSON, a form, HTML or Slack's `<url|label>` has disguised them. */
export function linksOfEvent(text: string): string[] {
  const unescaped = text.replace(/\\(?:u[\da-fA-F]{4}|["\\/bfnrt])/g, (written) => JSON.parse(`"${written}"`));
  const fields = /^\S+=\S+$/.test(text) ? [...new URLSearchParams(text).values()] : [];
  const readings = [text, unescaped, ...fields].flatMap((each) => [
    each,
    each.replaceAll("&amp;", "&").replaceAll("|", " "),
  ]);
  return [...new Set(readings)].flatMap(linksIn);
}
