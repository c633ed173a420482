import type { Core } from "../../core/core.ts";
import { Repository } from "../../lib/git/repository.ts";
import { Problem } from "../../lib/problem.ts";
import type { Project } from "./model.ts";

export function repositoryOf({ config, workspaces }: Core<"workspace">, { code }: Project): Repository {
  const name = code?.repository ?? "";
  const entry = config.repositories[name];
  if (entry) return new Repository(entry, workspaces.mirrorOf(name));
  throw new Problem(`The repository ${name} is no longer in the config.`, "List it under repositories again.");
}
