// The workspace's AGENTS.md. It speaks in every one of the owner's turns, yet agents can write it. So once they have
// worked in the workspace under anyone else's influence, a change to it counts only when the owner has accepted it.
import { hash } from "node:crypto";
import { statSync } from "node:fs";
import { join } from "node:path";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { defuse } from "../../core/inbox/envelope.ts";
import type { Attempt } from "../../core/records/turn.ts";
import type { Scope } from "../../core/scope/scope.ts";
import { Workspace } from "../../lib/files/confined.ts";
import { explain, unlessThrown } from "../../lib/problem.ts";
import { fenced, plain } from "../../lib/text/fence.ts";
import { cut, small } from "../../lib/text/words.ts";
import { Setting } from "../../store/settings.ts";

/** Pi's names. The first that is a file counts. */
const NAMES = ["AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD"];
const MOST_CHARACTERS = 16_000;
const MOST_BYTES = 2 ** 20;
const COMMAND = "roundtable instructions";

interface Instructions {
  name: string;
  /** Empty if there is no file, and one character over the limit if the file is longer. */
  text: string;
}

const NONE: Instructions = { name: "AGENTS.md", text: "" };

export function instructions({
  workspaces,
  store,
  secrets,
  outbox,
}: Core<"chat" | "workspace">): Pick<Feature, "prompt" | "guard" | "commands"> {
  const acceptedIn = ({ workspace = "" }: Scope): Setting<Instructions> =>
    new Setting(store, `instructions/accepted/${workspace}`);
  /** It is never taken back, since a command that was left running may write at any time. */
  const doubtIn = ({ workspace = "" }: Scope): Setting<boolean> =>
    new Setting(store, `instructions/doubted/${workspace}`);
  const idOf = ({ text }: Instructions): string => hash("sha256", text).slice(0, 32);

  async function read(scope: Scope): Promise<Instructions> {
    const { workDir } = workspaces.of(scope);
    // A link that leads in a circle throws.
    const statsOf = (name: string) => unlessThrown(() => statSync(join(workDir, name), { throwIfNoEntry: false }));
    const name = NAMES.find((each) => statsOf(each)?.isFile());
    if (!name) return NONE;
    const text = new TextDecoder().decode(await new Workspace(workDir).bytes(name, MOST_BYTES));
    return {
      name,
      text: secrets
        .redact(text)
        .trim()
        .slice(0, MOST_CHARACTERS + 1)
        .toWellFormed(),
    };
  }

  async function beforeWriting({ turn, person }: Attempt): Promise<undefined> {
    const { untrusted, exposed } = turn.plan.context;
    const isDoubted = doubtIn(turn.conversation.scope);
    const isSwayed = untrusted || exposed || person.tier !== "owner";
    if (isSwayed && !(await isDoubted.get())) await turn.commit(() => isDoubted.set(true));
  }

  async function inForce({ turn }: Attempt): Promise<Instructions> {
    const tell = (about: string, text: string): Promise<void> =>
      turn.commit(() => outbox.sayOnce(`instructions/${about}`, turn.conversation.id, { text: small(plain(text)) }));
    const { scope } = turn.conversation;
    const [accepted, isDoubted] = [acceptedIn(scope), doubtIn(scope)];
    const known = (await accepted.get()) ?? NONE;
    const found = await read(scope).catch(async (error: unknown) => {
      await tell(hash("sha1", explain(error)), `The workspace's instructions were not read: ${explain(error)}`);
      return NONE;
    });
    if (found.text === known.text) return found;
    // Asked after the file is read, since it is set before the file is written.
    if (!(await isDoubted.get())) return turn.commit(() => accepted.set(found)).then(() => found);
    await tell(idOf(found), `${found.name} has changed. Agents follow the change once you accept it with /${COMMAND}.`);
    return known;
  }

  return {
    guard: async (call, { tool }) =>
      tool.readOnly || (tool.tier ?? "owner") !== "owner" ? undefined : beforeWriting(call),
    async prompt(attempt) {
      // Approved calls pass no guard.
      if (attempt.turn.plan.card?.approved) await beforeWriting(attempt);
      const { plan, conversation } = attempt.turn;
      // Whoever reviews a checkout must not take orders from its author.
      const applies = !plan.readOnly && (attempt.person.tier === "owner" || conversation.scope.repository);
      const { name, text } = applies ? await inForce(attempt) : NONE;
      if (!text) return undefined;
      const room = Math.min(MOST_CHARACTERS, Math.floor(attempt.choice.model.contextWindow / 4));
      const rest = text.length > room ? `\n[Cut here. The rest is in ${name}.]` : "";
      const shown = `Instructions for this workspace, from its ${name}:\n${defuse(cut(text, room))}${rest}`;
      return [{ name: "workspace", text: shown, private: true }];
    },
    commands: [
      {
        name: COMMAND,
        description: "Show the workspace's AGENTS.md, and accept a change to it",
        options: [{ name: "accept", description: "The version to accept, which the button fills in" }],
        async run({ accept }, { conversation }) {
          const scope = conversation?.scope ?? {};
          const [accepted, isDoubted] = [acceptedIn(scope), doubtIn(scope)];
          const found = await read(scope).catch(() => NONE);
          if (accept === idOf(found)) await accepted.set(found);
          const shown = found.text
            ? `${found.name} says:\n${fenced(found.text)}`
            : "There is no AGENTS.md that can be read.";
          const isNew = (await isDoubted.get()) && found.text !== ((await accepted.get()) ?? NONE).text;
          if (!isNew) return accept ? "Accepted." : shown;
          const warning = "This is a change, which an agent may have made after it read untrusted text.";
          return { text: `${warning} ${shown}`, choices: [{ label: "Accept", line: `${COMMAND} ${idOf(found)}` }] };
        },
      },
    ],
  };
}
