import { Repository } from "../lib/git/repository.ts";
import { Problem } from "../lib/problem.ts";
import type { Core } from "./core.ts";

export function repositoryNamed({ config, workspaces }: Core<"workspace">, name = ""): Repository {
  const entry = config.repositories[name];
  if (entry) return new Repository(entry, workspaces.mirrorOf(name));
  throw new Problem(`The repository ${name} is no longer in the config.`, "List it under repositories again.");
}
