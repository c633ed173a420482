import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readArchive } from "../../../src/cli/operations/backup/archive.ts";
import { backUp } from "../../../src/cli/operations/backup/back-up.ts";
import { restoreBackup } from "../../../src/cli/operations/backup/restore.ts";
import { parseConfig } from "../../../src/config/parse.ts";
import { Repository } from "../../../src/lib/git/repository.ts";
import { createProject, hasBubblewrap, NO_BUBBLEWRAP } from "../../features/workspace/project.ts";
import { openCheckout, signal, signed, startCheckout } from "../../lib/git/mirror.ts";
import { log, open } from "../../store/setup.ts";
import { git } from "../../support/git-server.ts";

test("mirrors and checkouts work after a restore into another folder, also one behind a link", async (context) => {
  context.skip(!hasBubblewrap, NO_BUBBLEWRAP);
  const { project, remote, repository, checkout, sh } = await startCheckout();
  await sh("echo a > committed; ln -s ./committed near; ln -s /etc/hosts far");
  const unmerged = await checkout.commit(signed);
  await repository.move("tasks/one", undefined, unmerged);
  await sh("echo b > loose");
  const config = parseConfig({ model: "local/small" }, project.dir);
  await open(context, config);
  const target = createProject();
  const file = join(target.dir, "backup.tar.gz");
  await backUp(config, file, (note) => expect.fail(note));
  for (const folder of ["repositories", "workspaces"]) rmSync(join(config.dataDir, folder), { recursive: true });

  // What borrows is read before what lends.
  const names = await Array.fromAsync(readArchive(file), ({ header }) => header.name);
  const objects = names.findIndex((name) => name.startsWith("repositories/app.git/objects"));
  expect(names.slice(objects).filter((name) => !name.startsWith("repositories/app.git/objects"))).toEqual([]);

  mkdirSync(join(target.dir, "far/away"), { recursive: true });
  rmSync(join(target.dir, "data"), { recursive: true });
  symlinkSync("far/away", join(target.dir, "data"));
  await restoreBackup(parseConfig({ model: "local/small" }, target.dir), file, log);
  const restored = new Repository(remote.entry, join(target.dir, "data/repositories/app.git"));
  const again = await openCheckout({ project: target, repository: restored });
  expect(await restored.tip("tasks/one")).toBe(unmerged);
  expect(await again.sh("git status -s; git log --format=%s")).toBe("?? loose\nDo the task\nChange notes.txt");
  await restored.push(await again.checkout.commit(signed), "fix", signal);
  expect(git(remote.bare, "ls-tree", "--name-only", "fix")).toBe("committed\nfar\nloose\nnear\nnotes.txt");
});
