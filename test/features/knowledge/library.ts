import type { TestContext } from "vitest";
import { postgresDatabase } from "../../support/databases.ts";
import { createStage } from "../../support/stage.ts";
import { toolUser } from "../../support/tool-user.ts";

/** A bot with these files in its knowledge folder, which it has read. Alice is a member, and Bob an admin. */
export async function openLibrary(
  context: TestContext,
  files: Record<string, string | Buffer>,
  { dialect = "sqlite", ...more } = {},
) {
  const url = dialect === "postgres" ? await postgresDatabase(context) : undefined;
  const stage = await createStage(context, {
    config: ({ alice, bob }) => ({
      ...{ database: { url }, access: { members: { users: [alice.id] }, admins: { users: [bob.id] } } },
      ...more,
    }),
  });
  const put = (path: string, content: string | Buffer) => stage.project.write(`data/knowledge/${path}`, content);
  for (const [path, content] of Object.entries(files)) put(path, content);
  const user = toolUser(stage);
  const search = (query: string, where = {}) => user.use("knowledge_search", { query }, where);
  const status = async () =>
    (await stage.discord.owner.run(stage.entry, "/roundtable knowledge")).replies.at(-1).content;
  /** Moves time on, so that the folders are listed again, until the status is as expected. */
  const until = (expected: RegExp, probe = status) =>
    stage.until(`the library to give ${expected}`, async () => {
      stage.time.advance(3000);
      const text = await probe();
      return expected.test(text) && text;
    });
  await stage.start();
  if (Object.keys(files).length > 0) await until(/^(?![\s\S]*still to read)[\s\S]*[1-9]\d* documents?/);
  return { stage, put, search, status, until, ...user };
}
