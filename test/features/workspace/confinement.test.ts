import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { bash, discreet, heardAfter, raise, resultOf, tell } from "../../support/holds.ts";
import { order } from "../../support/orders.ts";
import { startStage } from "../../support/stage.ts";
import { startWeb } from "../../support/web.ts";
import { withButton } from "../../support/workspace.ts";
import { hasBubblewrap, NO_BUBBLEWRAP } from "./project.ts";

const online = (command: string) => ({ name: "bash", args: { command, network: true } });

/** A sandbox that may reach one server, and the command that tries to, with the owner's variable. */
async function setUp(context) {
  context.skip(!hasBubblewrap, NO_BUBBLEWRAP);
  const web = await startWeb();
  context.onTestFinished(() => web.close());
  const url = web.route("/ping", (_, response) => response.end("pong"));
  const config = {
    shell: "sandbox",
    sandbox: { domains: [new URL(url).host], env: { FRUIT: "pear" } },
    web: { allowRanges: web.allowRanges },
  };
  const stage = await startStage(context, { agent: discreet, config });
  await tell(stage, `See ${web.hits[0].url}`);
  const read = { name: "web_read", args: { url: web.hits[0].url } };
  return { stage, read, probe: `echo "[$FRUIT $(curl -sf ${url})]"`, host: new URL(url).host };
}

test("after web text a sandboxed command needs no card, and has no network or variables", async (context) => {
  const { stage, read, probe, host } = await setUp(context);
  const request = await tell(stage, order(bash(probe), read, bash(probe)));
  const results = request.body.messages.filter(({ role }) => role === "tool").map(({ content }) => content);
  expect([results[0], results[2]]).toEqual(["[pear pong]", "[ ]"]);
  const { description } = request.body.tools.find((tool) => tool.function.name === "bash").function;
  expect(description).toMatch(new RegExp(`git, node.*may reach ${host}.*120 by default`));
  expect((await raise(stage, [read, bash("rm -f a")])).content).toContain("rm deletes files");
});

test("Allow for this request frees network commands until that work ends, and never a deletion", async (context) => {
  const { stage, read, probe } = await setUp(context);
  const card = await raise(stage, [read, online(probe)]);
  const next = [online(probe), online("rm -f a")];
  stage.agent = () => ({ toolCalls: next.splice(0, 1) });
  await stage.discord.owner.press(card, "Allow for this request");
  const deletion = await stage.waitForPost(withButton("Approve"), { after: card });
  expect(deletion.content).toContain("rm deletes files");
  expect(stage.requests("agent").at(-1).toolResult).toBe("[pear pong]");

  stage.agent = discreet;
  await heardAfter(stage, () => stage.discord.owner.press(deletion, "Deny"));
  expect(stage.requests("agent").at(-1).text).toMatch(/Denied.*rm -f a/s);
  expect((await raise(stage, [read, online(probe)])).content).toContain("text from the web");
  expect(await resultOf(stage, bash("true"))).toContain("Done");
});
