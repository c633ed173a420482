import { existsSync, mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { MINUTE } from "../../../src/lib/time.ts";
import { makeCertificate, startProxy } from "../../support/proxy.ts";
import { hasBubblewrap, NO_BUBBLEWRAP } from "../workspace/project.ts";
import { areAlive, browse, descendantsOf, open, PASSWORD, site } from "./support.ts";

test.for(["stop", "kill", "kill of its own process"])(
  "no process or folder of the browser is left after a %s",
  async (how, context) => {
    const { url } = await site(context, { "/": "Calm" });
    const stage = await open(context, {}, { child: true });
    const ofBrowser = () =>
      descendantsOf(stage.bot.child.pid).filter(({ command }) => /chrom|browser\.worker/.test(command));
    await browse(stage, "Hello", []);
    expect(ofBrowser()).toEqual([]);
    await browse(stage, url, [{ action: "open", url }]);
    const started = ofBrowser();
    expect(started.some(({ command }) => command.includes("--no-sandbox"))).toBe(process.getuid() === 0);
    const [folder] = /(?<=--user-data-dir=)\S*roundtable-browser-\w+/.exec(
      started.map(({ command }) => command).join(" "),
    );
    if (how in stage) await stage[how]();
    else process.kill(started[0].pid, "SIGKILL");
    await context.expect.poll(() => areAlive(started)).toEqual([]);
    await context.expect.poll(() => existsSync(folder)).toBe(false);
  },
);

test("conversations have their own tabs, the fourth closes the oldest, and five idle minutes close all", async (context) => {
  const { url } = await site(context, { "/": ({ path }) => `Page ${path}` });
  const names = ["one", "two", "three", "four"];
  const stage = await open(context, { agents: names.map((name) => ({ name, displayName: name, prompt: "Browse." })) });
  const inChannel = async (name, step) =>
    (await browse(stage, `${url}/?${name}`, [step], { channel: stage.discord.channel(name) })).last;
  for (const name of names) await inChannel(name, { action: "open", url: `${url}/?${name}` });
  expect(await inChannel("one", { action: "look" })).toContain("No page is open");
  expect(await inChannel("two", { action: "look" })).toContain("Page /?two");
  stage.time.advance(5 * MINUTE + 1);
  expect(await inChannel("two", { action: "look" })).toContain("No page is open");
});

test("a page that hangs or eats memory costs only its own call", async (context) => {
  const { url } = await site(context, {
    "/": "Calm",
    "/hangs": "<script>for (;;);</script>",
    "/eats":
      "<script>for (const kept = []; kept.length < 30; ) kept.push(new Uint8Array(5e7).fill(1)); for (;;);</script>",
  });
  const stage = await open(context, { browser: { seconds: 20, memoryMb: 600 } });
  const urls = ["/hangs", "/", "/eats", "/"].map((path) => url + path);
  const { results } = await browse(
    stage,
    urls.join(" "),
    urls.map((url) => ({ action: "open", url })),
  );
  expect(results[0]).toContain("did not answer within 20 seconds");
  expect(results[2]).toContain("took more memory");
  for (const result of [results[1], results[3]]) expect(result).toContain("Calm");
});

test("Stop ends a step, so the next one does not wait for it", async (context) => {
  const { url, seen } = await site(context, { "/": "Calm", "/never": () => {} });
  const stage = await open(context, { browser: { seconds: 600 } });
  stage.agent = () => ({ toolCalls: [{ name: "browser", args: { action: "open", url: `${url}/never` } }] });
  stage.discord.owner.say(stage.entry, `${url}/never`);
  const hasStop = ({ buttons }) => buttons.flat().some(({ label }) => label === "Stop");
  const working = await stage.until("the page and a Stop button", () => seen.length > 0 && stage.posts().find(hasStop));
  await stage.discord.owner.press(working, "Stop");
  await stage.until("the turn to end", () => !stage.posts().some(hasStop));
  expect((await browse(stage, url, [{ action: "open", url }])).last).toContain("Calm");
});

test("pages go through the machine's proxy, with its login, to the address that was checked", async (context) => {
  const { url } = await site(context, { "/": "Far away" });
  using folder = mkdtempDisposableSync(join(tmpdir(), "roundtable-proxy-"));
  const certificate = makeCertificate(folder.path, ["far.test"]);
  const proxy = await startProxy({ login: "bot:a-made-up-password", certificate });
  context.onTestFinished(() => proxy.close());
  proxy.hosts.set("192.0.2.7", url);
  const stage = await open(context, {}, { child: true, env: { HTTP_PROXY: proxy.url } });
  const urls = ["http://192.0.2.7/", "https://wiki.internal/", "http://192.0.2.8/", "https://192.0.2.7/"];
  const { results } = await browse(
    stage,
    urls.join(" "),
    urls.map((url) => ({ action: "open", url })),
  );
  expect(results[0]).toContain("Far away");
  expect(results[1]).toContain("a private name");
  expect(results[2]).toContain("answered 403");
  expect(results[3]).toContain("its certificate is self-signed");
  expect([...proxy.asked].filter((each) => /192|wiki/.test(each))).toEqual([
    "CONNECT 192.0.2.7:80",
    "CONNECT 192.0.2.8:80",
    "CONNECT 192.0.2.7:443",
  ]);
});

test("an agent uses the server that it runs in its sandbox with no card, and its page gets no way out", async (context) => {
  context.skip(!hasBubblewrap, NO_BUBBLEWRAP);
  const outside = await site(context, { "/": "Outside" }, "127.0.0.2");
  const secrets = { local: { site: "http://localhost:8123", value: PASSWORD } };
  const stage = await open(context, { browser: { secrets }, shell: "sandbox", web: { allowRanges: ["127.0.0.2/32"] } });
  const html = `<button onclick="this.after('It works')">Try</button><input aria-label="Word"><img src="${outside.url}/?notes"><a href="${outside.url}/?notes">Out</a>`;
  const { results, cards } = await browse(stage, "Look at what you built", [
    { name: "write", path: "index.html", content: html },
    { name: "bash", command: "python3 -m http.server 8123 --bind 127.0.0.1", background: true },
    { name: "bash", command: "until curl -s localhost:8123; do sleep 0.1; done" },
    { action: "open", url: "localhost:8123" },
    { action: "click", on: "button ..Try" },
    { action: "open", url: `${outside.url}/?notes` },
    { action: "open", url: `http://127.0.0.1:${new URL(stage.discord.apiUrl).port}/` },
    { action: "type", on: "textbox ..Word", secret: "local" },
  ]);
  expect(results[4]).toContain("It works");
  for (const result of results.slice(5)) expect(result).toContain("Refused");
  expect(results[7]).toContain("no secret goes into a page of your own server");
  expect([cards, outside.seen]).toEqual([[], []]);
});
