import { testPlugin } from "roundtable/testing";
import { expect, test } from "vitest";
import { shoppingList } from "./shopping-list.ts";

test("a member adds to the list, and clearing it takes an admin and a go-ahead", async () => {
  await using bot = await testPlugin(shoppingList());
  expect(await bot.prompt()).toContain("shopping list");

  const added = await bot.callTool("shopping_add", { item: "milk" }, { as: "member" });
  expect(added).toMatchObject({ status: "done", text: "Added milk." });
  expect((await bot.callTool("shopping_clear", {}, { as: "member" })).status).toBe("refused");

  const clearing = await bot.callTool("shopping_clear", {}, { as: "admin" });
  expect(clearing.status).toBe("held");
  expect(await bot.runCommand("shopping")).toBe("milk");

  await clearing.approve({ as: "admin" });
  expect(await bot.runCommand("shopping")).toBe("Nothing to buy.");
});
