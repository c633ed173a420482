// Everything that the demo's model says. The bot around it is real, and so are the tools that these replies call.
import type { ModelReply, ModelRequest } from "../../testing/index.ts";

const cost = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 0 };

export const MODELS = [
  { id: "small", cost },
  { id: "large", cost },
  { id: "worker", cost },
  { id: "judge", cost, reasoning: false },
];

/** What the owner types. */
export const LINES = {
  create: "I need a scout for research and a planner for trips.",
  changeModel: "Give the scout the large model.",
  research: "When is the best time to look at rock pools?",
  group: "Put the two of them in a group called outing.",
  round: "Shall we go this weekend?",
  project: "Have them work the outing out while I am away. Spend at most a dollar.",
  tidy: "Delete the old drafts.",
};

const PROJECT = {
  title: "Sunday's outing",
  goal: "A plan for a Sunday at the rock pools.",
  budget_usd: 1,
  tasks: [
    { id: "tide", title: "Find low water", instructions: "Say when the tide is lowest.", agent: "scout" },
    {
      ...{ id: "plan", title: "Write the plan", instructions: "Put the times in plan.md.", agent: "planner" },
      ...{ after: ["tide"], check: "grep Arrive plan.md", reviewer: "scout" },
    },
  ],
};

/** The planner first claims too much, and the bot's check finds that out. */
const TASK_SCENES: Scene[] = [
  { cue: "task_review", calls: [{ name: "task_review", args: { accept: true, comment: "The times agree." } }] },
  {
    cue: "check failed",
    calls: [
      { name: "write", args: { path: "plan.md", content: "Arrive at 10:40, and leave by 13:00.\n" } },
      { name: "task_finish", args: { result: "Now it is saved: arrive at 10:40." } },
    ],
  },
  { cue: 'id="plan"', calls: [{ name: "task_finish", args: { result: "The plan is written." } }] },
  { cue: 'id="tide"', calls: [{ name: "task_finish", args: { result: "Low water is at 11:40." } }] },
];

interface Scene {
  /** Words in the agent's turn that start the scene. */
  cue: string;
  calls?: ModelReply["toolCalls"];
  /** What the agent says once its calls have returned. */
  answer?: string | ((request: ModelRequest) => string);
}

const SCENES: Scene[] = [
  { cue: "<rt:project from", answer: "Both tasks are done and checked. Arrive at 10:40; the rest is in plan.md." },
  { cue: LINES.project, calls: [{ name: "project_create", args: PROJECT }] },
  ...TASK_SCENES,
  {
    cue: LINES.create,
    calls: [
      { name: "agent_create", args: { name: "scout", display_name: "Scout", prompt: "You look things up." } },
      { name: "agent_create", args: { name: "planner", display_name: "Planner", prompt: "You plan trips." } },
    ],
    answer: "Scout and Planner are ready, each in a channel of its own.",
  },
  {
    cue: LINES.changeModel,
    calls: [{ name: "agent_update", args: { name: "scout", model: "scripted/large" } }],
    answer: "Scout uses the large model from its next turn.",
  },
  {
    cue: LINES.research,
    calls: [{ name: "delegate_task", args: { title: "Rock pools", task: "Find the best tides for rock pools." } }],
    answer: "A worker is looking into it. I will tell you what it finds.",
  },
  { cue: "<rt:report", answer: "Go at low water, a day or two after the new or the full moon." },
  {
    cue: LINES.group,
    calls: [{ name: "group_create", args: { name: "outing", members: ["scout", "planner"] } }],
    answer: "They are waiting for you in #outing.",
  },
  {
    cue: LINES.round,
    answer: ({ model }) =>
      model === "large"
        ? "If the moon is new or full on Friday, Sunday has the lowest tide."
        : "Sunday, then. Arrive an hour before low water, and bring boots.",
  },
  {
    cue: LINES.tidy,
    calls: [{ name: "bash", args: { command: "rm -r drafts" } }],
    answer: "That needs your go-ahead.",
  },
  { cue: 'outcome="done"', answer: "The old drafts are gone." },
];

export function script(request: ModelRequest): ModelReply | string {
  if (request.model === "judge") return judge(request);
  if (request.model === "worker") return worker(request);
  const scene = SCENES.find(({ cue }) => request.text.includes(cue));
  if (!scene) return `I am a scripted model, and have no line for that. Try: "${LINES.research}"`;
  const justCalled = request.body.messages.at(-1)?.role === "tool";
  if (scene.calls && !justCalled) return { toolCalls: scene.calls };
  return typeof scene.answer === "function" ? scene.answer(request) : (scene.answer ?? "");
}

function judge({ text }: ModelRequest): string {
  const level = text.includes(LINES.research) ? "high" : "low";
  return JSON.stringify({ thinking: { level, confidence: 0.9 }, speakers: { scout: 0.8, planner: 0.9 } });
}

/** Searches, reads what it found, and reports. */
function worker({ body, toolResult = "" }: ModelRequest): ModelReply | string {
  const rounds = body.messages.filter(({ role }) => role === "tool").length;
  const [url] = /http:\/\/[\d.:]+\/tides/.exec(toolResult) ?? [];
  if (rounds === 0) return { toolCalls: [{ name: "web_search", args: { query: "best tides for rock pools" } }] };
  if (rounds === 1) return { toolCalls: [{ name: "fetch_content", args: { url } }] };
  return "Spring tides uncover the most shore. They come a day or two after the new and the full moon.";
}
