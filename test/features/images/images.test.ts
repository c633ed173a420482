import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { listenOnLoopback } from "../../../src/testing/common/loopback.ts";
import { test } from "../../support/concurrent.ts";
import { png } from "../../support/samples.ts";
import { createStage, startStage } from "../../support/stage.ts";
import { toolUser } from "../../support/tool-user.ts";

const model = "openrouter/google/gemini-2.5-flash-image";

test("image_generate posts a picture, and is refused once its cost has spent the budget", async (context) => {
  const { server, origin, close } = await listenOnLoopback();
  context.onTestFinished(close);
  const picture = png(8, 8);
  const prompts: string[] = [];
  server.on("request", async (request, response) => {
    prompts.push(Buffer.concat(await request.toArray()).toString());
    const images = [{ image_url: `data:image/png;base64,${picture.toString("base64")}` }];
    const usage = { prompt_tokens: 10, completion_tokens: 1_000_000, cost: 30 };
    response
      .setHeader("content-type", "application/json")
      .end(JSON.stringify({ choices: [{ message: { images } }], usage }));
  });
  const stage = await createStage(context, { config: { images: { model }, budget: { dailyUsd: 1 } } });
  const { providers } = JSON.parse(readFileSync(stage.project.path("data/pi/models.json"), "utf8"));
  // The agents' own calls are free, so only the picture meets the cap.
  for (const each of providers.scripted.models) each.cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const openrouter = { baseUrl: origin, apiKey: "a-made-up-key" };
  stage.project.write("data/pi/models.json", JSON.stringify({ providers: { ...providers, openrouter } }));
  await stage.start();
  const { use } = toolUser(stage);

  const [copy] = /images\/\S+png/.exec(await use("image_generate", { prompt: "A red buoy" }));
  expect(picture.equals((await stage.waitForPost("-# A red buoy")).files[0].data)).toBe(true);
  expect(readFileSync(stage.project.path(`data/work/${copy}`))).toEqual(picture);
  expect(await use("image_generate", { prompt: "Another" })).toContain("budget is spent");
  expect(prompts).toEqual([expect.stringContaining("A red buoy")]);
});

test("without images.model there is no such tool, and doctor corrects a wrong one", async (context) => {
  const stage = await startStage(context);
  expect((await toolUser(stage).turn()).tools).not.toContain("image_generate");
  stage.configure({ images: { model: model.replace("flash", "flush") } });
  expect((await stage.run(["doctor"])).stdout).toContain(`The nearest are ${model}`);
});
