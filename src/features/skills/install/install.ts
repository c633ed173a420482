// What skill_install does. The files are fetched once, before the card, and wait where no agent can reach them.
import { hash } from "node:crypto";
import { existsSync, globSync, lstatSync, readdirSync, statSync } from "node:fs";
import { cp, mkdir, mkdtempDisposable, readFile, rename, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join, relative } from "node:path";
import { announceChange } from "../../../core/changes.ts";
import type { Core } from "../../../core/core.ts";
import { type Around, SKILL_FORMAT, SKILL_NAME } from "../../../core/team/skills.ts";
import { type Call, type Proposal, proposedFor } from "../../../core/tool.ts";
import { deadline } from "../../../lib/async.ts";
import { writeWhole } from "../../../lib/files/write-whole.ts";
import { explain } from "../../../lib/problem.ts";
import { brief, count } from "../../../lib/text/words.ts";
import { DAY, MINUTE } from "../../../lib/time.ts";
import { findSkills, type Skill } from "../../../pi/skills.ts";
import { type SkillFile, skillIn } from "./folder.ts";
import { sourceAt } from "./sources.ts";

type Parts = Core<"chat" | "workspace" | "team">;

interface Waiting {
  name: string;
  /** Under `WAITING`. */
  folder: string;
  /** Of the files that it has, and of those that it replaces. */
  digest: string;
  replaces?: string;
}

const WAITING = "skills-waiting";
/** Longer than any card is open. */
const KEPT_WAITING = 8 * DAY;
const FETCH_MINUTES = 3;

export async function propose(core: Parts, url: string, call: Call): Promise<Proposal> {
  const root = join(core.config.dataDir, WAITING);
  for (const old of globSync("*", { cwd: root }).map((name) => join(root, name)))
    if ((statSync(old, { throwIfNoEntry: false })?.mtimeMs ?? 0) < Date.now() - KEPT_WAITING)
      await rm(old, { recursive: true, force: true });
  const holder = join(root, crypto.randomUUID());
  try {
    const { files, litter, skill } = await fetchInto(core, holder, url, call);
    const { name, description, baseDir } = skill;
    const place = core.skills.placeFor(name);
    const replaces = await digestOf(place);
    const isShadowing = !replaces && core.skills.survey().skills.some((each) => each.name === name);
    const data: Waiting = { name, folder: relative(root, baseDir), digest: (await digestOf(baseDir)) ?? "", replaces };
    const verb =
      replaces || isShadowing
        ? `replaces the existing skill ${name}, for every agent that carries it, with`
        : `installs the skill ${name}, which has`;
    const listed = files.map(
      ({ path, bytes, isProgram }) => `${path} (${count(bytes.length, "byte")}${isProgram ? ", executable" : ""})`,
    );
    const leftOut = litter > 0 ? [`Left out: ${count(litter, "file")} of git's or macOS's own.`] : [];
    return {
      reason: `it ${verb} ${count(files.length, "file")}. Agents follow its text, and may run its programs.`,
      preview: [`${name}: ${brief(description, 1024)}`, "", ...listed, ...leftOut].join("\n"),
      data,
    };
  } catch (cause) {
    await rm(holder, { recursive: true, force: true });
    call.signal.throwIfAborted();
    throw new Error(`Nothing was installed. ${explain(cause)}`, { cause });
  }
}

async function fetchInto(
  core: Parts,
  holder: string,
  url: string,
  call: Call,
): Promise<{ files: SkillFile[]; litter: number; skill: Skill }> {
  const [written = "", chosen] = url.trim().split(/#(.*)/s);
  await using scratch = await mkdtempDisposable(join(tmpdir(), "roundtable-skill-"));
  using limit = deadline(FETCH_MINUTES * MINUTE);
  try {
    const source = await sourceAt(core, written, call, scratch.path, AbortSignal.any([call.signal, limit.signal]));
    const { folder, files, litter } = await skillIn(source, chosen);
    // A SKILL.md with no name takes its folder's.
    const dir = join(
      holder,
      basename(folder) ||
        basename(written)
          .replace(/\.\w+$/, "")
          .replace(/\W/g, "-") ||
        "skill",
    );
    for (const { path, bytes, isProgram } of files) await writeWhole(join(dir, path), bytes, isProgram ? 0o755 : 0o644);
    const { skills, faults } = findSkills(dir);
    const skill = skills.find(({ baseDir }) => baseDir === dir);
    if (!skill)
      throw new Error(`Its SKILL.md cannot be loaded: ${faults[0]?.reason ?? "it is ignored"}. ${SKILL_FORMAT}`);
    if (!SKILL_NAME.test(skill.name))
      throw new Error("The name in its SKILL.md must be up to 64 lower-case letters, digits and -.");
    return { files, litter, skill };
  } catch (error) {
    // The cause may quote a server, or the names of its files.
    if (/^\w+:\/\/|^[^/]+[.@][^/]+[/:]/.test(written)) call.turn.distrust();
    throw limit.signal.aborted ? new Error(`Fetching it took over ${FETCH_MINUTES} minutes.`) : error;
  }
}

export async function install(core: Parts, call: Call, around: Around): Promise<string> {
  const { config, cards, team, skills, outbox } = core;
  const waiting = await proposedFor<Waiting>(cards, call);
  const from = join(config.dataDir, WAITING, waiting?.folder ?? "");
  if (!waiting || (await digestOf(from)) !== waiting.digest)
    throw new Error(
      "Nothing was installed: the files that the card listed are no longer there. Call skill_install again.",
    );
  const { name, replaces } = waiting;
  const place = skills.placeFor(name);
  // Beside its place and hidden, so that it appears whole.
  await mkdir(dirname(place), { recursive: true, mode: 0o700 });
  await using aside = await mkdtempDisposable(join(dirname(place), ".install-"));
  await cp(from, join(aside.path, "new"), { recursive: true });
  const swap = async (): Promise<void> => {
    if ((await digestOf(place)) !== replaces)
      throw new Error(
        `Nothing was installed: the skill ${name} has changed since the card was shown. Call skill_install again.`,
      );
    if (replaces) await rename(place, join(aside.path, "old"));
    await rename(join(aside.path, "new"), place);
  };
  // Undo knows only the paths that are named beforehand: the folder as it is, and each file that is new.
  const added = filesIn(from)
    .map((file) => join(place, file))
    .filter((path) => !existsSync(path));
  await around(
    place,
    added.reduce((work, path) => () => around(path, work), swap),
  );
  const result = await call.commit(() =>
    team.edit(async () => {
      const agent = await team.agent(call.agent);
      await team.save({ ...agent, skills: [...new Set([...(agent.skills ?? []), name])] });
      await announceChange(outbox, call, `${replaces ? "replaced" : "installed"} the skill ${name}`);
      return `Installed ${name}, which you now carry. The coordinator can give it to others with agent_update.`;
    }),
  );
  await rm(dirname(from), { recursive: true, force: true });
  return result;
}

/** Of a folder's files, with their names and modes. Nothing if it is not there. */
async function digestOf(folder: string): Promise<string | undefined> {
  if (!existsSync(folder)) return undefined;
  const parts: unknown[] = [];
  for (const file of filesIn(folder))
    parts.push([file, statSync(join(folder, file)).mode, hash("sha256", await readFile(join(folder, file)))]);
  return hash("sha256", JSON.stringify(parts));
}

function filesIn(folder: string): string[] {
  const all = readdirSync(folder, { recursive: true, encoding: "utf8" }).sort();
  return all.filter((name) => lstatSync(join(folder, name)).isFile());
}
