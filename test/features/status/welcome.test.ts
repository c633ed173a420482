import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { startStage } from "../../support/stage.ts";

test("the first start posts one welcome with three things to try, and calls no model", async (context) => {
  const stage = await startStage(context, { child: true });
  const welcome = await stage.waitForPost("Welcome");
  expect(welcome.author.name).toBe("Coordinator");
  expect(welcome.content.match(/^\d\. /gm)).toHaveLength(3);
  await stage.restart("kill", { child: false });
  await stage.idle();
  expect(stage.posts()).toEqual([welcome]);
  expect(stage.model.requests).toEqual([]);
});
