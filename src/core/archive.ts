import { COORDINATOR } from "../config/names.ts";
import type { Store } from "../store/store.ts";
import type { Conversations } from "./chat/conversations.ts";
import type { Stop } from "./records/turns.ts";
import type { Stops } from "./stops.ts";
import { type Group, isGroup } from "./team/member.ts";
import { defaultHost } from "./team/rules.ts";
import type { Team } from "./team/team.ts";

type Parts = { store: Store; conversations: Conversations; team: Team; stops: Stops };

/** Puts agents and groups away and brings them back. Nothing is deleted. */
export class Archive {
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** Resolves to what has changed, in words. `by` is shown on the work that it stops. */
  put(written: string, by: string): Promise<string> {
    return this.#parts.store.transaction(async () => {
      const { name } = await this.#parts.team.lookUp(written);
      if (name === COORDINATOR) throw new Error("The coordinator cannot be archived.");
      // Conversations are locked before the team, as in a turn that edits it. The other order could deadlock.
      const more = await this.#stopIn(name, { by });
      for (const group of await this.#parts.team.groups()) await this.#stopIn(group.name, { by, agent: name });
      const left = await this.#putAway(name);
      const done = left.length === 0 ? `archived ${name}` : `archived ${name} and took it out of ${left.join(", ")}`;
      return more.length > 0 ? `${done} (${more.join(" ")})` : done;
    });
  }

  bringBack(written: string): Promise<string> {
    return this.#parts.team.edit(async () => {
      const member = await this.#parts.team.lookUp(written);
      if (!member.archived) throw new Error(`${member.name} is not archived.`);
      if (isGroup(member) && member.members.length === 0) {
        throw new Error(`${member.name} has no members left. Give it some with group_update first.`);
      }
      await this.#parts.team.save({ ...member, archived: undefined });
      return `unarchived ${member.name}`;
    });
  }

  /** Resolves to the groups that an agent has left. */
  #putAway(name: string): Promise<string[]> {
    const { team } = this.#parts;
    return team.edit(async () => {
      await team.save({ ...(await team.lookUp(name)), archived: true });
      const left = (await team.groups()).filter(({ members }) => members.includes(name));
      for (const group of left) await team.save(without(group, name));
      return left.map((group) => group.name);
    });
  }

  /** Resolves to what features have ended, in sentences. */
  async #stopIn(host: string, stop: Pick<Stop, "by" | "agent">): Promise<string[]> {
    const more: string[] = [];
    for (const { id } of await this.#parts.conversations.hostedBy(host)) {
      more.push(...(await this.#parts.stops.stop({ ...stop, conversation: id, background: true })).more);
    }
    return more;
  }
}

function without(group: Group, agent: string): Group {
  const members = group.members.filter((member) => member !== agent);
  const host = group.host === agent ? defaultHost(members) : group.host;
  return { ...group, members, host, archived: group.archived || members.length === 0 };
}
