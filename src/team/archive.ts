import { z } from "zod";
import { announceChange } from "../turns/changes.ts";
import type { Core } from "../turns/core.ts";
import { type TurnTool, turnTool } from "../turns/feature.ts";
import type { StopWork } from "../turns/stop.ts";
import { COORDINATOR } from "./names.ts";
import { type Group, isGroup, type Team } from "./team.ts";

/** Puts agents and groups away and brings them back. Nothing is deleted. */
export class Archive {
  readonly #core: Core;
  readonly #team: Team;
  readonly #stopWork: StopWork;

  constructor(core: Core, team: Team, stopWork: StopWork) {
    this.#core = core;
    this.#team = team;
    this.#stopWork = stopWork;
  }

  /** `by` is shown on the work that it stops. */
  put(written: string, by: string): Promise<string> {
    const { conversations, turns } = this.#core;
    return this.#team.edit(async () => {
      const member = await this.#team.lookUp(written);
      const { name } = member;
      if (name === COORDINATOR) throw new Error("The coordinator cannot be archived.");
      await this.#team.save({ ...member, archived: true });
      const hosted = (await conversations.hostedBy(name)).map(({ id }) => id);
      const seats = (await turns.running()).filter(({ plan }) => plan?.agent === name);
      for (const conversation of new Set([...hosted, ...seats.map((turn) => turn.conversation)])) {
        await this.#stopWork({ conversation, by, background: hosted.includes(conversation) });
      }
      for (const group of await this.#team.groups()) {
        if (group.members.includes(name)) await this.#team.save(without(group, name));
      }
      return name;
    });
  }

  bringBack(written: string): Promise<string> {
    return this.#team.edit(async () => {
      const member = await this.#team.lookUp(written);
      if (!member.archived) throw new Error(`${member.name} is not archived.`);
      if (isGroup(member) && member.members.length === 0) {
        throw new Error(`${member.name} has no members left. Give it some with group_update first.`);
      }
      await this.#team.save({ ...member, archived: undefined });
      return member.name;
    });
  }

  get tools(): TurnTool[] {
    const tool = (name: string, description: string, act: (name: string, by: string) => Promise<string>): TurnTool =>
      turnTool({
        name,
        description,
        parameters: z.object({ name: z.string() }),
        tier: "admin",
        consequential: true,
        run: (args, call) =>
          call.commit(async () => {
            const change = `${name}d ${await act(args.name, call.person.name)}`;
            await announceChange(this.#core.outbox, call, change);
            return `Done: ${change}.`;
          }),
      });
    return [
      tool("archive", "Put an agent or group away. Its work stops; nothing is deleted.", (name, by) =>
        this.put(name, by),
      ),
      tool("unarchive", "Bring an agent or group back, with its conversation.", (name) => this.bringBack(name)),
    ];
  }
}

export function defaultHost(members: string[]): string {
  return members.includes(COORDINATOR) ? COORDINATOR : (members[0] ?? COORDINATOR);
}

function without(group: Group, agent: string): Group {
  const members = group.members.filter((member) => member !== agent);
  const host = group.host === agent ? defaultHost(members) : group.host;
  return { ...group, members, host, archived: group.archived || members.length === 0 };
}
