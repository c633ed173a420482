import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { startStage } from "../../support/stage.ts";

const said = (request) => JSON.stringify(request.body.messages);

test("a message that the provider objects to does not fail the ones after it", async (context) => {
  const stage = await startStage(context, {
    agent: (request) =>
      said(request).includes("forbidden") ? { error: { status: 400, message: "Not allowed" } } : "Done.",
  });
  await stage.ask("My boat is Petrel", "Done.");
  await stage.ask("Something forbidden", "Not allowed");
  await stage.ask("Something else", "Done.");
  expect(said(stage.requests("agent").at(-1))).toMatch(/Petrel.*Something else/);
});

test("a message that failed for another reason is still there to try again", async (context) => {
  const stage = await startStage(context, { agent: () => ({ error: { status: 401, message: "Wrong key" } }) });
  await stage.ask("Plan my week", "Wrong key");
  await stage.ask("Again", "Wrong key");
  stage.agent = () => "Done.";
  await stage.ask("And again", "Done.");
  const { body, text } = stage.requests("agent").at(-1);
  expect(JSON.stringify(body.messages)).toMatch(/Plan my week.*before I could answer.*Again/);
  expect(text, "but it does not pass for part of the new one").not.toContain("Plan my week");
});
