import { expect } from "vitest";
import { test } from "../support/concurrent.ts";
import { startStage } from "../support/stage.ts";
import { AGENTS } from "../support/team.ts";
import { toolUser } from "../support/tool-user.ts";

test("a seldom-needed tool is named, found and called, and the declarations never change", async (context) => {
  const stage = await startStage(context, { config: { agents: AGENTS } });
  const { use } = toolUser(stage);
  expect(await use("tool_search", { query: "put an agent away" })).toMatch(
    /- archive: .* through tool_call, with \{.*"name"/,
  );
  expect(await use("tool_call", { name: "archive", arguments: '{"who":"editor"}' })).toMatch(
    /cannot have who[\s\S]*with \{.*"name"/,
  );
  expect(await use("tool_call", { name: "archive", arguments: "{editor" })).toContain("not a JSON object");
  expect(await use("tool_call", { name: "archive", arguments: '{"name":"editor"}' })).toContain("Done: archived");
  expect(await use("tool_call", { name: "unarchive", arguments: { name: "editor" } })).toContain("Done");

  const [first, ...rest] = stage.requests("agent");
  expect(first.tools).not.toContain("archive");
  expect(first.body.tools.at(-2).function.description).toContain("archive");
  for (const { body } of rest) expect(body.tools).toEqual(first.body.tools);
});

test("a call through tool_call is held, refused and kept private as the tool's own would be", async (context) => {
  const stage = await startStage(context, {
    config: { hold: ["archive"], agents: AGENTS, access: { members: { everyone: true } } },
  });
  const { use, held, turn } = toolUser(stage);
  const member = { as: stage.discord.alice };
  const archive = { name: "archive", arguments: '{"name":"editor"}' };
  expect(await use("tool_call", archive, member)).toContain("needs the admin tier");
  await use("tool_call", { name: "memory_add", arguments: '{"text":"Fears gulls.","kind":"note"}' }, member);
  expect(JSON.stringify((await turn()).body)).not.toContain("gulls");
  expect((await held("tool_call", archive)).content).toMatch(/archive[\s\S]*editor/);
});
