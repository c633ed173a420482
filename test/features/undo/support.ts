import type { Person } from "../../../src/testing/index.ts";
import { tell } from "../../support/holds.ts";
import { order } from "../../support/orders.ts";
import type { Stage } from "../../support/stage.ts";

export const tool = (name: string, args: object = {}) => ({ name, args });
export const write = (path: string, content: string) => tool("write", { path, content });
export const historyOf = ({ body }) => JSON.stringify(body.messages);

/** Does something that leads to an undo, a redo or a retry, and returns its notice. */
export async function noticeAfter(stage: Stage, act: () => unknown) {
  const after = stage.entry.messages.at(-1);
  await act();
  return stage.waitForPost(({ content }) => /undid|redid/.test(content), { after });
}

export async function command(
  stage: Stage,
  line: string,
  { as = stage.discord.owner, ...options }: { as?: Person } = {},
) {
  return (await noticeAfter(stage, () => as.run(stage.entry, `/roundtable ${line}`, options))).content;
}

/** Has the agent make calls, and returns its answer once the receipt is under it. */
export async function work(stage: Stage, ...calls: object[]) {
  await tell(stage, order(...calls));
  await stage.idle();
  return stage.posts().findLast(({ content }) => content.startsWith("Heard"));
}
