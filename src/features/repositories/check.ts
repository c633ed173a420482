import { mkdtempDisposable } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Remote } from "../../lib/git/address.ts";
import { Repository } from "../../lib/git/repository.ts";

/** With an empty mirror in a temporary folder, so that nothing is created in the project. Throws what is wrong. */
export async function checkRepository(remote: Remote): Promise<string> {
  await using folder = await mkdtempDisposable(join(tmpdir(), "roundtable-check-"));
  const repository = new Repository(remote, join(folder.path, "mirror.git"));
  const { branch, hasPullRequests } = await repository.probe(new AbortController().signal);
  const pulls = hasPullRequests ? "Its pull requests can be read." : "No pull requests are opened there.";
  return `It can be read and pushed to, and work starts from ${branch}. ${pulls}`;
}
