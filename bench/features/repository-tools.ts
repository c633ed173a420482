// The tools that work on a repository, which is on the same disk.
import { existsSync } from "node:fs";
import { git } from "../../test/support/git-server.ts";
import type { Site } from "./site.ts";
import type { ToolCase } from "./tool-case.ts";

const restart = { repositories: { app: { url: "app" } } };

function seed(site: Site): void {
  const { project } = site.stage;
  if (existsSync(project.path("app"))) return;
  for (let n = 0; n < site.pick(10, 1000); n++) project.write(`app/${n % 50}/${n}.md`, site.texts.prose(2000));
  for (const args of ["init -b main", "add .", "commit -qm First"]) git(project.path("app"), ...args.split(" "));
}

export const repositoryTools: Record<string, ToolCase> = {
  repository_checkout: {
    args(site) {
      seed(site);
      return { repository: "app", folder: site.newName() };
    },
    gives: /^Checked out/,
    large: "1,000 files",
    restart,
  },
  "repository_push, its card": {
    async args(site) {
      seed(site);
      await site.use("repository_checkout", { repository: "app" });
      const command = `cd app && echo ${site.newName()} > note && git add note && git commit -qm Note && git rev-parse HEAD`;
      return { repository: "app", branch: "notes", commit: (await site.use("bash", { command })).result };
    },
    until: "Waiting for a go-ahead",
    gives: /note \+1/,
    large: "1,000 files",
    restart,
  },
};
