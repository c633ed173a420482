// A plan lives only on its card. The project is stored by the go-ahead, so nothing can run before that.
import { APPROVE_OR_DENY, CARD_TEXT, type Card, goAheadHint, type Settlement } from "../../core/cards.ts";
import type { Core } from "../../core/core.ts";
import { newContext } from "../../core/inbox/input.ts";
import { originsOf } from "../../core/origins.ts";
import type { FileToSend } from "../../core/outbox/outbox.ts";
import type { Call } from "../../core/tool.ts";
import type { Speaker, Tier } from "../../lib/access.ts";
import { isAddress } from "../../lib/hosts.ts";
import { code, fenced, plain, visible } from "../../lib/text/fence.ts";
import { count, cut, dollars } from "../../lib/text/words.ts";
import type { ToolOutcome } from "../../pi/tools.ts";
import { addTasks, checkTasks, refusal, whyNoCommands } from "./add.ts";
import type { Board } from "./board.ts";
import { withDistrustOf } from "./briefing.ts";
import { PLAN, type Project } from "./model.ts";
import { type ProjectPlan, slugOf } from "./plan.ts";
import { describeTask, shown } from "./posts.ts";

export interface Proposal extends ProjectPlan {
  budget_usd: number;
  domains: string[];
  tier: Tier;
}

const NO_SANDBOX = "Its checks run on the bot's machine, with no sandbox.";

export async function propose({ core }: Board, plan: ProjectPlan, call: Call): Promise<ToolOutcome> {
  const { config, cards, shell } = core;
  const { turn, person } = call;
  const { budget_usd = config.budget.projectUsd, domains = [], repository } = plan;
  const faults = repository ? await whyNoRepository(core, repository, person.tier) : [];
  if (faults.length > 0) throw refusal(faults);
  const tasks = await checkTasks(core, person, plan.tasks);
  const data: Proposal = {
    ...plan,
    tasks,
    budget_usd,
    domains,
    repository: repository || undefined,
    tier: person.tier,
  };
  const isOnHost = (repository || tasks.some(({ check }) => check)) && (await shell?.mode()) === "host";
  return call.commit(async () => {
    for (const card of await cards.openIn(turn.conversation.id)) {
      const isEarlier =
        card.kind === PLAN && card.person.id === person.id && (card.data as Proposal).title === plan.title;
      if (isEarlier) await cards.settle(card, "A new plan takes its place.");
    }
    await cards.open(turn, {
      ...{ kind: PLAN, data, choices: APPROVE_OR_DENY, hint: goAheadHint(turn.conversation.scope) },
      ...cardOf(core, data, person, isOnHost ? [NO_SANDBOX] : []),
      goAhead: `Start the project "${plan.title}", with ${count(tasks.length, "task")} and ${dollars(budget_usd)} to spend.`,
    });
    return { text: "A card shows the plan. Nothing runs before its go-ahead.", ends: true };
  });
}

async function whyNoRepository(core: Core<"workspace">, name: string, tier: Tier): Promise<string[]> {
  const listed = Object.keys(core.config.repositories);
  if (!listed.includes(name)) {
    const others = listed.length > 0 ? `Listed: ${listed.join(", ")}.` : "None is listed yet.";
    return [
      `There is no repository ${cut(name, 80)}. The owner lists them under repositories in the settings. ${others}`,
    ];
  }
  if ((await core.shell?.mode()) !== "virtual") return whyNoCommands(core, tier, "A project in a repository");
  return [
    'A project in a repository needs a real shell, and this one is emulated. The owner can get the sandbox by installing bubblewrap and setting shell to "auto". `roundtable doctor` says what is missing.',
  ];
}

/** What does not fit on the card goes in a file, so that no plan is ever shown in part. */
function cardOf(
  { config }: Core,
  plan: Proposal,
  person: Speaker,
  warnings: string[],
): { text: string; file?: FileToSend } {
  const { title, goal, tasks, budget_usd, domains, repository } = plan;
  const { setup, check } = config.repositories[repository ?? ""] ?? {};
  const from = domains.length > 0 && person.tier !== "owner" ? "the owner" : plain(cut(person.name, 80));
  const head = [
    `**Waiting for a go-ahead** from ${from}`,
    `**${plain(title)}**: ${count(tasks.length, "task")}, with a budget of ${dollars(budget_usd)}.`,
    ...warnings,
    ...(domains.length > 0 ? [`Its commands may reach ${domains.map(code).join(", ")}.`] : []),
    ...(domains.some(isAddress) ? ["An address may be a service on the bot's own machine or network."] : []),
    ...(repository ? [`It works in ${code(repository)}. Another card comes before any push.`] : []),
    ...(setup ? [`Each checkout is set up by ${shown(setup)}`] : []),
    ...(check ? [`Each task is checked by ${shown(check)}`] : []),
  ];
  const withWords = tasks.flatMap((task) => [describeTask(task), fenced(visible(task.instructions))]);
  const whole = [...head, fenced(visible(goal)), ...withWords].join("\n");
  if (whole.length <= CARD_TEXT) return { text: whole };
  const listed = [...head, ...tasks.map(describeTask), "The goal and the instructions are in the attached file."].join(
    "\n",
  );
  const pointer = "Too long to show here: read the whole plan in the attached file before you answer.";
  const text = listed.length <= CARD_TEXT ? listed : cut(head.toSpliced(1, 0, pointer).join("\n"), CARD_TEXT);
  return { text, file: { name: "plan.md", bytes: Buffer.from(whole) } };
}

export async function answerPlan(
  board: Board,
  card: Card<Proposal>,
  value: string,
  by: Speaker,
): Promise<Settlement | string> {
  const { title, domains, tasks } = card.data;
  if (value !== "yes") {
    const told = `The plan "${title}" was denied, and nothing was started.`;
    return { outcome: `❌ Denied by ${plain(by.name)}. Nothing was started.`, told, note: told };
  }
  if (domains.length > 0 && by.tier !== "owner") return "No: only the owner may allow a host.";
  const name = await board.change(
    () => create(board, card),
    (project) => addTasks(board.core, project, tasks, card.context).then(() => project.name),
  );
  const note = `The plan was approved, and the project ${name} is running. Do not do its work. You will be told when it ends.`;
  // An agent that waits for this one's answer must get one.
  const told = card.context.askedBy?.length ? note : undefined;
  return { outcome: `✅ Approved by ${plain(by.name)}.`, note, told };
}

async function create({ core, records }: Board, card: Card<Proposal>): Promise<Project> {
  const { conversation, agent = "", person, data } = card;
  const { title, goal, budget_usd: budgetUsd, domains, repository, tier } = data;
  const slug = slugOf(core.secrets.redact(title), "project");
  let name = slug;
  for (let number = 2; await records.named(name); number++) name = `${slug}-${number}`;
  const fresh = { ...newContext(`project/${card.id}`, core.clock()), ceiling: tier, linksFrom: conversation };
  const project = await records.add({
    ...{ name, conversation, agent, person, tier, title, goal, budgetUsd, domains, account: name },
    context: withDistrustOf(fresh, card.context),
    origins: originsOf(card.context).map((origin) => origin.conversation),
    code: repository ? { repository } : undefined,
  });
  // The owner reads the whole ledger, and must not learn from it what someone does in a direct message.
  if ((await core.conversations.get(conversation))?.person) project.account = `private ${project.id}`;
  await core.ledger.accounts.setLimit(project.account, budgetUsd);
  await core.ledger.accounts.placeOf(project.account).set(conversation);
  return project;
}
