// A team with a real sandbox and a repository, for projects that write code.
import { existsSync, readdirSync } from "node:fs";
import type { TestContext } from "vitest";
import { hasBubblewrap, NO_BUBBLEWRAP } from "../features/workspace/project.ts";
import { git, startRemote } from "./git-server.ts";
import { createCrew, PROJECT_MS } from "./projects.ts";
import type { StageOptions } from "./stage.ts";

export const BRANCH = "roundtable/regatta";

type Options = StageOptions & { files?: object; repository?: object; config?: object };

export async function createCodeCrew(context: TestContext, { files, repository, config, ...options }: Options = {}) {
  context.skip(!hasBubblewrap, NO_BUBBLEWRAP);
  const remote = await startRemote(files, context.onTestFinished);
  const repositories = { app: { ...remote.entry, ...repository } };
  const crew = await createCrew(context, { ...options, config: { shell: "sandbox", repositories, ...config } });
  const { stage } = crew;
  const workspaces = stage.project.path("data/workspaces");
  const pushCards = () => stage.posts().filter(({ content }) => content.includes("Push **"));
  return {
    ...{ ...crew, remote, pushCards },
    begin: (tasks: object[], more = {}) => crew.begin(tasks, { repository: "app", ...more }),
    mirror: (...args: string[]) => git(stage.project.path("data/repositories/app.git"), ...args),
    pushed: (...args: string[]) => git(remote.bare, ...args),
    checkouts: () => (existsSync(workspaces) ? readdirSync(workspaces) : []),
    pushCard: (index = 0) => stage.until("the push's card", () => pushCards()[index], PROJECT_MS),
  };
}

export async function startCodeCrew(context: TestContext, options: Options = {}) {
  const crew = await createCodeCrew(context, options);
  await crew.stage.start();
  return crew;
}
