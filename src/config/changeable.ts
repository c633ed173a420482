// What settings.json may hold, and so what chat may change. All else is for roundtable.config.ts alone.
import { isUnder, type Path } from "./tree.ts";

/** Each with what the owner should know before changing it. `*` stands for a name. */
const CHANGEABLE: Record<string, string> = {
  budget: "",
  limits: "",
  timeZone: "",
  steering: "",
  display: "",
  thinking: "",
  enabledModels: "",
  "judge.timeoutMs": "",
  "judge.headStart": "",
  model: "Conversations are sent to this model's provider.",
  fallbackModels: "Conversations may be sent to these models' providers.",
  delegation: "Research is sent to this model's provider.",
  images: "Descriptions of pictures are sent to this model's provider.",
  access: "It decides who may use the bot and spend its budget. Admins may also change the team.",
  toolTiers: "It decides who may use these tools. The shell and the file tools reach the whole workspace.",
  hold: "A tool that is taken off this list may run without a go-ahead.",
  retention: "Older conversations are deleted for good, and no undo brings them back.",
  "history.channels": "What people write in these channels is stored, and agents can search it.",
  "sandbox.domains": "Commands may reach these hosts, and could send the workspace's files there.",
  "web.allowRanges": "Agents may read pages at these private addresses, on the bot's own machine or network.",
  "web.searxngUrl": "Every search is sent to this server.",
  "browser.secrets.*": "Agents can type this secret into that site, and so sign in there.",
  transcription: "Voice messages are sent to its server.",
  embeddings: "The knowledge base's text, and every search of it, are sent to its server.",
  "knowledge.*": "Everyone of its tier or above can read all of its files, those under its paths on this machine too.",
  "mcp.*": "Agents get this server's tools, and it sees whatever they send it.",
  "repositories.*": "Agents can read and work on this repository, and its setup and check are run as commands.",
  "triggers.*": "Whoever has its secret, or is listed in from, can set the agent to work at its tier.",
};

const RULES = Object.entries(CHANGEABLE).map(([key, caution]) => ({ start: key.split("."), caution }));

/** Agents read these, so `${NAME}` stays as it is written there. */
const READ_BY_AGENTS = ["triggers.*.prompt", "repositories.*.setup", "repositories.*.check"].map((key) =>
  key.split("."),
);

export const CHANGEABLE_KEYS = Object.keys(CHANGEABLE).map((key) => key.replace("*", "<name>"));

/** The changeable setting that a path lies in, such as `mcp.github`. */
export function settingAround(path: Path): { path: Path; caution: string } | undefined {
  const rule = RULES.find(({ start }) => isUnder(path, start));
  return rule && { path: path.slice(0, rule.start.length), caution: rule.caution };
}

/** Whether a path is a changeable setting, lies in one or holds one. */
export function touchesChangeable(path: Path): boolean {
  return RULES.some(({ start }) => isUnder(path, start.slice(0, path.length)));
}

/** The section of named entries that a path lies in, such as `mcp`. */
export function namedSectionOf(path: Path): Path | undefined {
  return RULES.find(({ start }) => start.at(-1) === "*" && isUnder(path, start))?.start.slice(0, -1);
}

export function takesSecrets(path: Path): boolean {
  return !READ_BY_AGENTS.some((start) => isUnder(path, start));
}
