import { readFileSync } from "node:fs";
import axe from "axe-core";
import { chromium, type Page } from "playwright-core";
import { expect, type TestContext, test } from "vitest";
import { until } from "../../../src/testing/index.ts";
import { findChromium, NO_CHROMIUM } from "../../support/chromium.ts";
import { linkIn, startConsole } from "../../support/console.ts";
import { discreet, risky, runs } from "../../support/holds.ts";
import { obedient, order } from "../../support/orders.ts";
import { freePort } from "../../support/ports.ts";
import { createStage } from "../../support/stage.ts";

const PATIENCE = 60_000;
const slowly = { timeout: 300_000 };
const cook = { name: "cook", displayName: "Cook", prompt: "You cook." };

/** A page that fails its test by throwing, or by breaking the content policy. */
async function newPage(context: TestContext): Promise<Page> {
  const executablePath = findChromium();
  context.skip(!executablePath, NO_CHROMIUM);
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
  const page = await browser.newPage();
  page.setDefaultTimeout(PATIENCE);
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (line) => /Content.Security.Policy/.test(line.text()) && errors.push(line.text()));
  context.onTestFinished(async () => {
    await browser.close();
    expect(errors).toEqual([]);
  });
  return page;
}

const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const see = (page: Page, text: string) => page.getByText(text).first().waitFor();

async function say(page: Page, text: string): Promise<void> {
  const box = page.getByLabel("Message", { exact: true });
  await box.fill(text);
  await box.press("Enter");
  await expect.poll(() => box.inputValue()).toBe("");
}

test(
  "a chat streams, shows Markdown but no HTML, takes files and cards, and outlasts a restart",
  slowly,
  async (context) => {
    const page = await newPage(context);
    const rest = Promise.withResolvers<string>();
    const stage = await createStage(context, { agent: () => ({ text: "The first words ", more: rest.promise }) });
    const port = String(await freePort());
    const { link, command } = await startConsole(stage, port);
    await page.goto(link);
    await page.getByRole("link", { name: "Coordinator" }).click();
    await page
      .locator("input[type=file]")
      .setInputFiles({ name: "fridge.txt", mimeType: "text/plain", buffer: Buffer.from("two eggs") });
    await say(page, "Dinner?");
    await see(page, "The first words");
    stage.agent = obedient(
      () => "Steered.",
      () => "Ran it.",
    );
    await say(page, "Make it quick");
    rest.resolve(
      '\n\n| Dish |\n| - |\n| Omelette |\n\n<img src="/x"> [here](javascript:void(0)) ![far](http://localhost:1/x.png)',
    );
    await page.getByRole("cell", { name: "Omelette" }).waitFor();
    await see(page, '<img src="/x">');
    expect(await page.locator(".markdown img, .markdown a[href^=javascript]").count()).toBe(0);
    expect(stage.requests("agent")[0].text).toContain("two eggs");
    await see(page, "Steered.");

    await say(page, `${"> ".repeat(2000)}deep`);
    await see(page, "> > deep");
    await expect.poll(() => page.getByText("Steered.").count()).toBe(2);

    const { agent } = stage;
    stage.agent = () => ({ text: "On and on ", hang: true });
    await say(page, "Go on");
    await see(page, "On and on");
    await button(page, "Stop").first().click();
    await see(page, "Stopped by Owner");
    stage.agent = agent;

    stage.project.write("data/work/menu.txt", "Omelette");
    await say(page, order({ name: "send_file", args: { path: "menu.txt" } }));
    const href = await page.getByRole("link", { name: "menu.txt" }).getAttribute("href");
    expect(await (await page.request.get(new URL(href, link).href)).text()).toBe("Omelette");
    await see(page, "Ran it.");

    await say(page, order(risky("once")));
    await button(page, "Approve").click();
    await expect.poll(() => runs(stage)).toEqual(["once"]);
    await say(page, "/roundtable status");
    await page.getByRole("status").getByText("scripted/main").waitFor();

    await command.end("SIGTERM");
    await see(page, "The connection is lost");
    await page.getByLabel("Message", { exact: true }).fill("Still there?");
    await button(page, "Send").click();
    await see(page, "cannot be reached");
    await startConsole(stage, port);
    await page.getByText("The connection is lost").waitFor({ state: "hidden" });
    await page.reload();
    stage.agent = () => "Still here.";
    await button(page, "Send").click();
    await see(page, "Still here.");
    for (const text of ["Dinner?", "The first words", "Still there?"])
      expect(await page.getByRole("log").getByText(text).count()).toBe(1);
  },
);

test(
  "an edit outlasts a refused save, a reload and a change in chat, and a prompt has a way back",
  slowly,
  async (context) => {
    const page = await newPage(context);
    const stage = await createStage(context, { agent: discreet, config: { agents: [cook] } });
    const { link } = await startConsole(stage);
    await page.goto(link);
    await page.goto(new URL("/agents/cook", link).href);
    const prompt = page.getByLabel("Prompt");
    await prompt.fill("You fry.");
    await page.getByLabel("Skills").fill("juggling");
    await button(page, "Save").click();
    await see(page, 'There is no skill "juggling"');
    await page.reload();
    await page.getByLabel("Skills").fill("");

    await stage.run(["chat"], { stdin: order({ name: "agent_update", args: { name: "cook", prompt: "You bake." } }) });
    await see(page, "Prompt was changed elsewhere");
    expect(await prompt.inputValue()).toBe("You fry.");
    await button(page, "Replace it with mine").click();
    await expect.poll(() => page.locator("summary").count()).toBe(2);
    await page.locator("summary").last().click();
    await see(page, "-You cook.");
    await button(page, "Go back to this version").last().click();
    await expect.poll(() => prompt.inputValue()).toBe("You cook.");

    await page.goto(new URL("/new/agent", link).href);
    for (const [id, text] of Object.entries({ name: "baker", display_name: "Baker", prompt: "You knead." }))
      await page.fill(`#${id}`, text);
    await button(page, "Create").press("Enter");
    await button(page, "Archive").click();
    await button(page, "Unarchive").waitFor();
  },
);

test("a turn is found by search, shows its diff, and is undone", slowly, async (context) => {
  const page = await newPage(context);
  const stage = await createStage(context, { agent: discreet });
  stage.project.write("data/work/list.txt", "eggs\n");
  const { link } = await startConsole(stage);
  await page.goto(link);
  await page.goto(new URL("/chat/coordinator", link).href);
  await say(page, `Groceries ${order({ name: "write", args: { path: "list.txt", content: "milk\n" } })}`);
  await see(page, "Heard");
  await page.getByRole("link", { name: "Conversations" }).click();
  await page.getByRole("searchbox").pressSequentially("groceries");
  await page.getByRole("link", { name: "Groceries CALL" }).click();
  await see(page, "+milk");
  await button(page, "Undo").click();
  await expect.poll(() => readFileSync(stage.project.path("data/work/list.txt"), "utf8")).toBe("eggs\n");
});

test(
  "in the demo, every page fits a phone and passes axe in both themes, and its card can be answered",
  slowly,
  async (context) => {
    const page = await newPage(context);
    const demo = (await createStage(context)).spawn(["demo", "--web"]);
    context.onTestFinished(() => demo.end("SIGTERM"));
    const link = await until("the link", () => linkIn(demo.stdout), 2 * PATIENCE);
    await page.goto(link);
    await see(page, "The model is scripted");
    const pages = {
      "/": "rm -r drafts",
      "/conversations": "#outing",
      "/conversations/discord:scout": "Go at low water",
      "/turns/1": "agent_create",
      "/chat": "You plan trips.",
      "/chat/scout": "Write something below",
      "/agents": "You plan trips.",
      "/agents/scout": "Earlier prompts",
      "/usage": "Cost by agent",
      "/library/files/drafts/old-plan.md": "Go at noon.",
      "/library/schedules": "There are no schedules",
      "/health": "signed in as",
    };
    for (const [path, text] of Object.entries(pages)) {
      await page.goto(new URL(path, link).href);
      await see(page, text);
      await page.evaluate(axe.source);
      for (const [colorScheme, width] of [
        ["light", 1280],
        ["dark", 390],
      ] as const) {
        await page.emulateMedia({ colorScheme });
        await page.setViewportSize({ width, height: 800 });
        const { violations } = await page.evaluate("axe.run()");
        const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
        expect(
          serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
          `${path}, ${colorScheme}`,
        ).toEqual([]);
        expect(await page.locator("main").evaluate((main) => main.scrollWidth - main.clientWidth), path).toBe(0);
      }
    }
    await page.goto(new URL("/", link).href);
    await button(page, "Approve").click();
    await page.goto(new URL("/conversations/discord:coordinator", link).href);
    await see(page, "The old drafts are gone.");
  },
);

test(
  "the keyboard alone runs a menu, saves an edit, reads a conversation and changes the page",
  slowly,
  async (context) => {
    const page = await newPage(context);
    const agents = Array.from({ length: 70 }, (_, index) => ({ ...cook, name: `cook-${index + 10}` }));
    const stage = await createStage(context, { agent: () => "A line.\n\n".repeat(100), config: { agents } });
    const { link } = await startConsole(stage);
    const { keyboard } = page;
    const focused = (name: string) => page.locator(`${name}:focus`).waitFor();
    const tabTo = async (name: string) => {
      for (let presses = 0; (await page.locator(`${name}:focus`).count()) === 0; presses++) {
        expect(presses, name).toBeLessThan(80);
        await keyboard.press("Tab");
      }
    };
    const press = (name: string) => tabTo(name).then(() => keyboard.press("Enter"));
    const section = async (title: string) => {
      await keyboard.press("Escape");
      await focused("header a");
      await press(`header a:text-is("${title}")`);
    };
    await page.goto(link);
    await see(page, "Show more");
    await press("button.more");
    await focused("li:nth-child(61) > a");

    await keyboard.press("Enter");
    await focused("textarea");
    await keyboard.type("/automodel me");
    await keyboard.press("Tab");
    await keyboard.press("Enter");
    await focused(".answer");
    await press(':text-is("classifier: model")');
    await see(page, "Choose the model for classifier");
    await focused(".answer");
    await keyboard.press("Escape");
    await focused("textarea");
    await keyboard.type("Recite\n");
    await see(page, "Turn 1");

    await section("Agents");
    await see(page, "You cook.");
    await press("a.entry");
    await see(page, "Earlier prompts");
    await tabTo("#display_name");
    await keyboard.type("Chef\n");
    await see(page, "Saved.");
    await focused("#display_name");
    await tabTo("#model");
    await page.locator(".answer").waitFor({ state: "detached" });

    await page.goto(new URL("/conversations", link).href);
    await page.locator("a.entry").first().waitFor();
    await press("a.entry");
    await focused(".transcript");
    const scrolled = () => page.locator(".transcript").evaluate(({ scrollTop }) => scrollTop);
    await expect.poll(scrolled).toBeGreaterThan(0);
    await keyboard.press("Home");
    await expect.poll(scrolled).toBe(0);
  },
);

test("the first load, with 450 agents, is under 250 kB", slowly, async (context) => {
  const page = await newPage(context);
  const agents = Array.from({ length: 450 }, (_, index) => ({ ...cook, name: `cook-${index}` }));
  const { link } = await startConsole(await createStage(context, { config: { agents } }));
  await page.goto(link);
  await see(page, "Show more (391 left)");
  await expect
    .poll(() => page.evaluate("[...document.images].slice(0, 6).every((image) => image.complete)"))
    .toBe(true);
  const sizes = await page.evaluate("performance.getEntries().map((entry) => entry.transferSize ?? 0)");
  const total = sizes.reduce((sum, size) => sum + size);
  expect(total).toBeGreaterThan(20_000);
  expect(total).toBeLessThan(250_000);
});
