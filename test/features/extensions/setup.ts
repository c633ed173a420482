import type { TestContext } from "vitest";
import { createStage, type Stage, type StageOptions } from "../../support/stage.ts";

export const extension = (body: string) =>
  `import { createAssistantMessageEventStream, Type } from "@earendil-works/pi-ai";\nexport default function (pi) {\n${body}\n}\n`;

/** A tool with one optional argument, `text`. */
export const tool = (name: string, execute: string) => `pi.registerTool({
  name: "${name}", label: "${name}", description: "A tool.", parameters: Type.Object({ text: Type.Optional(Type.String({ maxLength: 20 })) }),
  execute: async (_id, { text }, _signal, _update, ctx) => ({ content: [{ type: "text", text: await (${execute}) }], details: { text } }),
});`;

/** The built bot, not yet started, with ./harbour.ts listed and Alice as a member. */
export async function withExtension(
  context: TestContext,
  body: string,
  { entry = {}, config = {}, ...options }: Omit<StageOptions, "config"> & { entry?: object; config?: object } = {},
) {
  const stage: Stage = await createStage(context, { child: true, ...options });
  const alice = stage.discord.alice;
  const pi = { extensions: [{ source: "./harbour.ts", ...entry }], retry: { baseDelayMs: 1 } };
  stage.configure({ pi, access: { members: { users: [alice.id] } }, ...config });
  stage.project.write("harbour.ts", extension(body));
  return { stage, alice };
}
