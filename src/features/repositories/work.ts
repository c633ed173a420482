// What the tools do. It is loaded on first use.
import { authorOf } from "../../core/changes.ts";
import type { Core } from "../../core/core.ts";
import { repositoryNamed } from "../../core/repositories.ts";
import type { Call } from "../../core/tool.ts";
import { type Changes, describeFile } from "../../lib/git/changes.ts";
import { Clone, type Updated } from "../../lib/git/clone.ts";
import { GIT_SECONDS, type Run } from "../../lib/git/confined.ts";
import type { Repository } from "../../lib/git/repository.ts";
import { realLocation } from "../../lib/paths.ts";
import { explain, Problem } from "../../lib/problem.ts";
import { count } from "../../lib/text/words.ts";
import type { Author } from "../../lib/versions/versions.ts";

type Parts = Core<"chat" | "workspace">;

interface Place {
  repository: string;
  folder?: string;
}

interface Push extends Place {
  commit: string;
  branch: string;
  title?: string;
  body?: string;
}

const MOST_LISTED = 1000;

export async function checkOut(core: Parts, place: Place, call: Call): Promise<string> {
  const { repository, clone, folder } = await open(core, place, call, authorOf(call));
  const { branch: base } = await repository.fetch(call.signal);
  const { state, branch } = await clone.update(base);
  const { setup, check } = core.config.repositories[place.repository] ?? {};
  const said: Record<Updated["state"], string> = {
    created: `Checked out ${branch} in ${folder}/. Read its AGENTS.md, if it has one.`,
    current: `${folder}/ is on ${branch}, which has all of origin/${branch}.`,
    own: `${folder}/ stays on ${branch || "a detached HEAD"}. To take in the newest work, merge origin/${base}.`,
    behind: `${folder}/ stays as it was, since ${branch} has work of its own. Commit that, then merge origin/${branch}.`,
  };
  return [
    said[state],
    "The remote's branches are under origin/. git cannot fetch or push there: use this tool and repository_push.",
    setup && `Set it up with: ${setup}`,
    check && `Check your work with: ${check}`,
  ]
    .filter(Boolean)
    .join("\n");
}

/** Takes the commit into the mirror, where no agent can change it, and describes it from there. */
export async function preparePush(core: Parts, args: Push, call: Call): Promise<{ reason: string; preview: string }> {
  const { repository, clone } = await open(core, args, call);
  await repository.assertPushable(args.branch, call.signal);
  const base = await repository.fetch(call.signal);
  await clone.send(args.commit, base.commit);
  const commit = await received(repository, args.commit);
  const tip = await repository.remoteTip(args.branch);
  if (tip && !(await repository.contains(commit, tip))) {
    throw new Problem(
      `${args.branch} has commits on the remote that ${args.commit} lacks, and nothing is ever forced.`,
      `Call repository_checkout and merge origin/${args.branch}, or use another branch.`,
    );
  }
  const changes = await repository.changes(base.commit, commit);
  if (changes.commits.length === 0) {
    throw new Problem(`${base.branch} has ${args.commit} already.`, "Commit the work, and give that commit's id.");
  }
  const amounts = `${count(changes.commits.length, "commit")} and ${count(changes.files.length, "changed file")}`;
  return {
    reason: `it pushes ${amounts} to ${tip ? "the" : "a new"} branch ${args.branch} of ${args.repository}.`,
    preview: describe(changes, base.branch),
  };
}

export async function push(core: Parts, { branch, title, body, ...args }: Push, { signal }: Call): Promise<string> {
  const { secrets } = core;
  const repository = repositoryNamed(core, args.repository);
  const commit = await received(repository, args.commit);
  await repository.push(commit, branch, signal);
  const pushed = `Pushed ${commit.slice(0, 12)} to ${branch}.`;
  if (!title) return pushed;
  const request = { branch, title: secrets.redact(title), body: body && secrets.redact(body) };
  return repository.pullRequest(request, signal).then(
    (link) =>
      `${pushed} ${link ? `Pull request: ${link}` : "No pull request was opened: that needs GitHub and a token."}`,
    (error: unknown) => `${pushed} But its pull request failed. ${explain(error)}`,
  );
}

async function open(
  core: Parts,
  { repository: name, folder = name }: Place,
  { turn, signal }: Call,
  author?: Author,
): Promise<{ repository: Repository; clone: Clone; folder: string }> {
  const { shell, workspaces } = core;
  if (!shell || (await shell.mode()) === "virtual") {
    throw new Problem(
      "A checkout needs a real shell with git, and agents have none here.",
      'The owner can set shell: "sandbox" in the config. `roundtable doctor` then says what that needs, such as bubblewrap.',
    );
  }
  const { scope } = turn.conversation;
  const repository = repositoryNamed(core, name);
  const readable = [await realLocation(repository.objects)];
  const run: Run = (text) => shell.run(scope, { text, readable, author, offline: true, seconds: GIT_SECONDS }, signal);
  const clone = new Clone({ repository, tmpDir: workspaces.of(scope).tmpDir, run }, { name, folder });
  return { repository, clone, folder };
}

async function received(repository: Repository, start: string): Promise<string> {
  const commit = await repository.received(start);
  if (commit) return commit;
  throw new Problem(`${start} does not name exactly one commit.`, "Ask again, with its whole id.");
}

function describe({ commits, files }: Changes, base: string): string {
  const listed = (lines: string[]): string[] =>
    lines.length > MOST_LISTED ? [...lines.slice(0, MOST_LISTED), `and ${lines.length - MOST_LISTED} more`] : lines;
  return [`Commits that ${base} lacks:`, ...listed(commits), "", "Files:", ...listed(files.map(describeFile))].join(
    "\n",
  );
}
