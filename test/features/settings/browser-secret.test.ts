import { expect, test } from "vitest";
import { raise, resultOf } from "../../support/holds.ts";
import { change, open, ref, set, stored } from "./support.ts";

test("a site's password is taken only through the form, and stays with that site", async (context) => {
  const config = { browser: { secrets: { bank: { site: "bank.test/login", value: "a-made-up-password" } } } };
  const stage = await open(context, { config });
  const card = await raise(stage, [set("browser.secrets.harbour", { site: "harbour.test", value: "tide" })]);
  expect(card.buttons.flat().map(({ label }) => label)).toEqual(["Enter secret HARBOUR_KEY", "Cancel"]);

  stage.project.write("data/secrets.json", JSON.stringify({ HARBOUR_KEY: "another-made-up-one" }));
  await change(stage, set("browser.secrets.harbour", { site: "harbour.test", value: ref("HARBOUR_KEY") }));
  expect(JSON.stringify(stored(stage))).not.toContain("made-up");
  expect(stage.bot.base.config.browser.secrets).toEqual({
    bank: { site: "https://bank.test", value: "a-made-up-password" },
    harbour: { site: "https://harbour.test", value: "another-made-up-one" },
  });
  expect(await resultOf(stage, set("browser.secrets.bank.site", "https://other.test"))).toContain(
    "roundtable.config.ts",
  );
});
