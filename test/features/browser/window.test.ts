import { expect, test } from "vitest";
import { browse, open, site } from "./support.ts";

test("in a small window a page comes in smaller parts, with no line lost between them", async (context) => {
  const rows = Array.from({ length: 600 }, (_, at) => `<p>Entry number ${at} of the harbour's log</p>`);
  const { url } = await site(context, { "/": rows.join("") });
  const stage = await open(context);
  stage.project.write(
    "data/pi/models.json",
    stage.model.modelsJson([{ id: "main", contextWindow: 8192 }, { id: "judge" }, { id: "worker" }]),
  );
  await stage.restart();
  const { results } = await browse(stage, url, [{ action: "open", url }, { action: "scroll" }]);
  const numbers = results
    .join()
    .match(/(?<=number )\d+/g)
    .map(Number);
  expect(numbers).toEqual([...numbers.keys()]);
  expect(Math.max(...results.map(({ length }) => length))).toBeLessThan(8000);
  expect(results[1]).toContain("scroll gives the next.");
});
