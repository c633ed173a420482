// The end of a project in a repository: one card, and the push and the pull request that its go-ahead allows.
import { APPROVE_OR_DENY, CARD_TEXT, type Card, goAheadHint, type Settlement } from "../../core/cards.ts";
import type { Outcome, Turn } from "../../core/records/turn.ts";
import type { Speaker } from "../../lib/access.ts";
import { type Changes, describeFile } from "../../lib/git/changes.ts";
import { explain } from "../../lib/problem.ts";
import { code, fenced, plain, visible } from "../../lib/text/fence.ts";
import { abridge, count, cut, takeWithin } from "../../lib/text/words.ts";
import { isPassing } from "../../store/faults.ts";
import type { Board } from "./board.ts";
import { bringInPushed, repositoryOf, tipOf } from "./branch.ts";
import { branchOf, type Code, type Offer, type Project, PUSH } from "./model.ts";

const FOR_A_WEEK = { unattended: true };
/** GitHub takes 65,536 characters. */
const LONGEST_SUMMARY = 60_000;

export async function deliver(board: Board, turn: Turn): Promise<Outcome> {
  const { core } = board;
  const project = await board.records.get(Number(turn.inputs[0].text));
  const due = project?.code?.due;
  if (!project || !due) return { kind: "skipped", answer: "" };
  const { conversation, person } = project;
  const complain = (error: unknown): (() => Promise<void>) => {
    if (turn.signal.aborted || isPassing(error)) throw error;
    const text = `⚠️ **${plain(project.title)}**: ${plain(cut(core.secrets.redact(explain(error)), 1200))}\nThe work is kept on ${code(branchOf(project))}. To try again, press Offer the push on the project's message.`;
    return () => core.outbox.say(`delivery/${turn.id}`, conversation, { text, ping: person.id });
  };
  const record = await (due === "offer"
    ? offer(board, project, turn.signal)
    : push(board, project, due, turn.signal)
  ).catch(complain);
  await turn.commit(() =>
    board.changeProject(project.id, async ({ code, isReported }) => {
      if (!code || JSON.stringify(code.due) !== JSON.stringify(due)) return;
      code.due = undefined;
      await record(code);
      // More work may have ended meanwhile. An offer that has failed is not repeated unasked.
      const hasMore = code.tip !== (due === "offer" ? project.code?.tip : code.offered);
      if (isReported && hasMore) code.due = "offer";
    }),
  );
  return { kind: "answered", answer: "" };
}

/** Each of these two gives what is left to do in the transaction. */
async function offer(board: Board, project: Project, signal: AbortSignal): Promise<(code: Code) => Promise<void>> {
  const { core } = board;
  const { id, conversation, person, context, code: { tip = "" } = {} } = project;
  const at = { board, project };
  const base = await repositoryOf(at).fetch(signal);
  await bringInPushed(at);
  const commit = await tipOf(at);
  const changes = await repositoryOf(at).changes(base.commit, commit);
  const lists = listsOf(project, changes, commit);
  const whole = Buffer.from(lists.map((list) => `${list.join("\n")}\n\n`).join(""));
  const data = { project: id, commit, tip, summary: summaryOf(project) };
  return async (code) => {
    code.offered = tip;
    for (const card of await core.cards.openIn(conversation)) {
      const isEarlier = card.kind === PUSH && (card.data as Offer).project === id;
      if (isEarlier) await core.cards.settle(card, "A newer card takes its place.");
    }
    await core.cards.open<Offer>(
      { conversation: { id: conversation, scope: FOR_A_WEEK }, plan: { person, context, agent: project.agent } },
      {
        ...{ kind: PUSH, data, choices: APPROVE_OR_DENY, hint: goAheadHint(FOR_A_WEEK) },
        text: describePush(project, lists, changes.isCut),
        file: { name: `${project.name}.diff.txt`, bytes: Buffer.concat([whole, changes.diff]) },
        goAhead: `Push the branch ${branchOf(project)}, and open a pull request.`,
      },
    );
  };
}

async function push(
  board: Board,
  project: Project,
  { commit, tip, summary, card }: Offer & { card: string },
  signal: AbortSignal,
): Promise<(code: Code) => Promise<void>> {
  const { secrets, outbox } = board.core;
  const repository = repositoryOf({ board, project });
  const branch = branchOf(project);
  await repository.push(commit, branch, signal);
  const request = { branch, title: secrets.redact(project.title), body: secrets.redact(summary), keepsTitle: true };
  const link = await repository.pullRequest(request, signal).catch((cause: unknown) => {
    throw new Error(`The branch was pushed, but no pull request was opened. ${explain(cause)}`, { cause });
  });
  return async (work) => {
    Object.assign(work, { pushed: tip, link });
    const text = `Pushed ${code(branch)}.${link ? ` Pull request: ${link}` : ""}`;
    await outbox.say(`pushed/${card}`, project.conversation, { text });
  };
}

export function answerPush(board: Board, card: Card<Offer>, value: string, by: Speaker): Promise<Settlement> {
  return board.changeProject(card.data.project, async (project) => {
    if (value !== "yes" || !project.code)
      return {
        outcome: `❌ Denied by ${plain(by.name)}. Nothing was pushed, and the work is kept.`,
        note: "The push was denied.",
      };
    project.code.due = { ...card.data, card: card.id };
    return {
      outcome: `✅ Approved by ${plain(by.name)}.`,
      note: "The bot pushes the branch, and says what came of it.",
    };
  });
}

/** The card has as much of each list as fits. Its file has them whole, and then the diff. */
function describePush(project: Project, lists: string[][], isCut: boolean): string {
  const { title, person, code: work } = project;
  const head = [
    `**Waiting for a go-ahead** from ${plain(cut(person.name, 80))}`,
    `Push **${plain(title)}** to ${code(branchOf(project))} in ${code(work?.repository ?? "")}?`,
    isCut ? "⚠️ The diff is too large to attach whole. The file has its start." : "The whole diff is attached.",
  ].join("\n");
  const room = (CARD_TEXT - head.length) / 3 - 60;
  const blocks = lists.map(([heading, ...lines]) => {
    const shown = takeWithin(
      lines.map((line) => cut(visible(line), 100)),
      room,
      ({ length }) => length + 1,
    );
    const more = shown.length < lines.length ? [`and ${lines.length - shown.length} more`] : [];
    return lines.length > 0 ? `${heading}\n${fenced([...shown, ...more].join("\n"))}` : heading;
  });
  return [head, ...blocks].join("\n");
}

function listsOf({ tasks, code: work }: Project, { commits, files }: Changes, commit: string): string[][] {
  const results = tasks.map(({ id, state, passed = [], reviewer }) => {
    if (state !== "done") return `${id}: ${state}, and not included`;
    const checks = passed.length > 0 ? `passed ${passed.join(" and ")}` : "had no check";
    return `${id}: ${checks}${reviewer ? `; accepted by ${reviewer}` : ""}`;
  });
  return [
    [count(commits.length, "commit"), ...commits],
    [`${count(files.length, "file")} changed`, ...files.map(describeFile)],
    ["Checks", ...(commit === work?.tip ? [] : ["Others' commits were brought in after these."]), ...results],
  ];
}

/** Agents' words are fenced, so that they mention nobody and close no issue. */
function summaryOf({ goal, tasks }: Project): string {
  const done = tasks.filter(({ state }) => state === "done");
  const parts = done.map(({ title, agent, reviewer, passed = [], result = "" }) => {
    const facts = [
      `By ${agent}.`,
      reviewer && `Reviewed by ${reviewer}.`,
      ...passed.map((check) => `Passed ${code(cut(check, 100))}.`),
    ];
    const room = Math.floor((LONGEST_SUMMARY - goal.length) / done.length) - 500;
    return `### ${code(title)}\n${facts.filter(Boolean).join(" ")}\n${result && fenced(abridge(result, room))}`;
  });
  return [goal && fenced(goal), ...parts].join("\n\n");
}
