import { expect, test } from "vitest";
import { findChromium, NO_CHROMIUM } from "../../support/chromium.ts";
import { BRANCH, startCodeCrew } from "../../support/code-crew.ts";
import { startConsole } from "../../support/console.ts";
import { call, finish, inOrder, run, startCrew, task, verdict } from "../../support/projects.ts";
import { createStage } from "../../support/stage.ts";
import { everythingIn } from "../../support/tool-user.ts";
import { hasBubblewrap, NO_BUBBLEWRAP } from "../workspace/project.ts";
import { browse, open, site } from "./support.ts";

test("a task clicks on one of its project's hosts with no card", async (context) => {
  context.skip(!findChromium(), NO_CHROMIUM);
  const { url, seen } = await site(context, { "/": `<button onclick="fetch('/pressed')">Press</button>` });
  const crew = await startCrew(context, { config: { web: { allowRanges: ["127.0.0.1/32"] } } });
  crew.scripts.a = ({ toolResult }) => {
    if (!toolResult) return call("browser", { action: "open", url });
    const ref = /"Press" \[ref=(\w+)/.exec(toolResult)?.[1];
    return ref ? call("browser", { action: "click", ref }) : finish();
  };
  await crew.stage.ask(`The site is ${url}`, "Noted.");
  await crew.begin([task("a")], { domains: [new URL(url).host] });
  await crew.reaches("a", "Done");
  expect(seen.map(({ path }) => path)).toContain("/pressed");
});

test("an agent signs in to the console, changes a prompt there and sends a screenshot", async (context) => {
  const cook = { name: "cook", displayName: "Cook", prompt: "You cook." };
  const stage = await open(context);
  const other = await createStage(context, { config: { agents: [cook] } });
  const { link } = await startConsole(other);
  const page = new URL("/agents/cook", link).href;
  const { cards } = await browse(stage, `Sign in at ${link} and have ${page} fry`, [
    { action: "open", url: link },
    { action: "open", url: page },
    { action: "type", on: "textbox ..Prompt", text: "You fry." },
    { action: "click", on: "button ..Save" },
    { action: "screenshot", path: "cook.png" },
    { name: "send_file", path: "cook.png" },
  ]);
  expect(cards).toHaveLength(1);
  expect(stage.posts().flatMap(({ files }) => files.map(({ name }) => name))).toContain("cook.png");
  await other.start();
  await other.ask("Hello", "Done.", { channel: other.discord.channel("cook") });
  expect(other.requests("agent").at(-1).system).toContain("You fry.");
});

test("a task in a checkout looks at its own server, and so does its reviewer", async (context) => {
  context.skip(!findChromium(), NO_CHROMIUM);
  context.skip(!hasBubblewrap, NO_BUBBLEWRAP);
  const crew = await startCodeCrew(context);
  const look = [
    run("python3 -m http.server 8123 --bind 127.0.0.1", { background: true }),
    run("until curl -s localhost:8123; do sleep 0.1; done"),
    call("browser", { action: "open", url: "http://localhost:8123" }),
    call("browser", { action: "screenshot" }),
  ];
  crew.scripts.a = inOrder(run("echo '<h1>Regatta</h1>' > index.html"), ...look, finish());
  crew.scripts["a?"] = inOrder(...look, verdict(true));
  await crew.begin([task("a", { reviewer: "ben" })]);
  await crew.pushCard();
  for (const role of ["a", "a?"])
    expect(everythingIn(crew.requests(role).at(-1))).toMatch(/heading \W*Regatta.*data:image\/png/s);
  expect(crew.mirror("ls-tree", "-r", "--name-only", BRANCH)).not.toContain("png");
});
