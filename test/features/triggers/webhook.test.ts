import { createHmac } from "node:crypto";
import { expect, type TestContext } from "vitest";
import { DIALECTS } from "../../store/setup.ts";
import { test } from "../../support/concurrent.ts";
import { postgresDatabase } from "../../support/databases.ts";
import { freePort } from "../../support/ports.ts";
import { startStage } from "../../support/stage.ts";
import { seenIn } from "../../support/team.ts";

const SECRET = "a-made-up-secret";
const BEARER = { authorization: `Bearer ${SECRET}` };

async function setUp(context: TestContext, more = {}) {
  const port = await freePort();
  const triggers = {
    builds: { agent: "coordinator", secret: SECRET },
    closed: { agent: "coordinator", secret: "" },
    astray: { agent: "nobody", secret: SECRET },
  };
  const stage = await startStage(context, { child: true, port, config: { triggers, ...more } });
  const post = (name: string, body: RequestInit["body"], headers: Record<string, string> = BEARER) =>
    fetch(`http://127.0.0.1:${port}/hooks/${name}`, { method: "POST", body, headers, duplex: "half" });
  return { stage, post };
}

test.for(DIALECTS)(
  "on %s, a delivery is handled once, though sent side by side and after a restart",
  async (dialect, context) => {
    const url = dialect === "postgres" ? await postgresDatabase(context) : undefined;
    const { stage, post } = await setUp(context, { database: { url } });
    const body = `payload=${encodeURIComponent(`{"job": "keelson état", "log": "${SECRET}"}`)}`;
    const signature = `sha256=${createHmac("sha256", SECRET).update(body).digest("hex")}`;
    const deliver = async () =>
      (
        await post("builds", body, {
          "x-github-delivery": "1",
          "x-github-event": "push",
          "x-hub-signature-256": signature,
        })
      ).status;
    expect(await Promise.all([deliver(), deliver(), deliver()])).toEqual([202, 202, 202]);
    await stage.waitForPost("Done.");
    await stage.restart();
    expect(await deliver()).toBe(202);
    await stage.idle();
    expect(stage.requests("agent")).toHaveLength(1);
    expect(
      stage.requests("agent")[0].text.match(/GitHub event: push\n{"job": "keelson état", "log": "\[secret\]"}/g),
    ).toHaveLength(1);
  },
);

test("wrong credentials, large bodies and floods are refused, and people are still heard", async (context) => {
  const { stage, post } = await setUp(context, { limits: { queue: 10 } });
  const wrong = ["builds", "closed", "missing", "constructor"].map(async (name) => {
    const response = await post(name, "refused", { authorization: name === "builds" ? "Bearer wrong" : "Bearer " });
    return `${response.status} ${await response.text()}`;
  });
  expect([...new Set(await Promise.all(wrong))]).toEqual([expect.stringMatching(/^401/)]);
  const large = "refused ".repeat(140_000);
  for (const body of [large, new Blob([large]).stream()]) expect((await post("builds", body)).status).toBe(413);
  expect(await (await post("astray", "refused")).text()).toContain("No agent is named nobody");

  const gate = Promise.withResolvers<void>();
  stage.agent = () => gate.promise.then(() => "Seen.");
  await post("builds", "first");
  await stage.until("the first request", () => stage.requests("agent")[0]);
  const flood = await Promise.all(Array.from({ length: 20 }, () => post("builds", "x ".repeat(400_000))));
  expect(flood.map(({ status }) => status).sort()).toEqual([...Array(5).fill(202), ...Array(15).fill(429)]);
  await stage.waitForPost(/builds was refused/, { channel: stage.discord.owner.dm });
  stage.discord.owner.say(stage.entry, "Anyone there?");
  await stage.heardAll();
  gate.resolve();
  await stage.idle();
  const [, ofPerson, ofEvents, ...more] = stage.requests("agent");
  expect([ofPerson.text.includes("Anyone there?"), ofEvents.text.match(/<rt:event/g).length, more]).toEqual([
    true,
    5,
    [],
  ]);
  expect(ofEvents.text.length).toBeLessThan(110_000);
  expect(seenIn(ofEvents)).not.toContain("refused");
});

test("GitLab's token header lets a delivery in, and a wrong token does not", async (context) => {
  const { stage, post } = await setUp(context);
  const deliver = async (token: string) => (await post("builds", "{}", { "X-Gitlab-Token": token })).status;
  expect([await deliver("wrong"), await deliver(SECRET)]).toEqual([401, 202]);
  await stage.waitForPost("Done.");
});
