import { readFileSync, statSync } from "node:fs";
import { decode } from "fast-png";
import { expect, test } from "vitest";
import { freePort } from "../../support/ports.ts";
import { everythingIn } from "../../support/tool-user.ts";
import { inWorkspace } from "../../support/workspace.ts";
import { browse, open, PASSWORD, site } from "./support.ts";

const SIGN_IN = `<form action="/in"><label>Password <input name="p" type="password"></label><button>Enter</button></form>`;
const secretFor = (url) => ({ browser: { secrets: { harbour: { site: url, value: PASSWORD } } } });
const typeIt = { action: "type", on: "textbox ..Password", secret: "harbour" };

function harbour(context) {
  return site(context, {
    "/": ({ cookie }) => (cookie === "crew=1" ? "<button>The owner's berth is 19</button>" : SIGN_IN),
    "/in": ({ path }, response) => {
      const given = new URL(path, "http://host").searchParams.get("p");
      if (given === PASSWORD) response.setHeader("set-cookie", "crew=1");
      return `<title>${given}</title><h1>Welcome aboard</h1><p>You typed ${given}</p><a href="${path}">Again</a>`;
    },
  });
}

test("a login lasts across a kill, is the owner's alone, and its secret reaches only the site", async (context) => {
  const { url } = await harbour(context);
  const [port, triggers] = [
    await freePort(),
    { alerts: { agent: "coordinator", tier: "owner", secret: "for-the-trigger" } },
  ];
  const stage = await open(
    context,
    { ...secretFor(url), toolTiers: { browser: "member" }, triggers },
    { child: true, port },
  );
  const home = { action: "open", url };
  const { last } = await browse(stage, url, [home, typeIt, { action: "click", on: "button ..Enter" }]);
  expect(last).toMatch(/Welcome aboard.*You typed \[secret\]/s);
  const log = stage.bot.stderr + stage.bot.stdout;
  expect(
    JSON.stringify([stage.requests("agent").map(everythingIn), stage.posts().map(({ content }) => content), log]),
  ).not.toContain("made-up");
  expect(statSync(stage.project.path("data/browser/logins.json")).mode & 0o077).toBe(0);

  await stage.restart("kill");
  expect((await browse(stage, "Look again", [home, { action: "screenshot" }])).results[0]).toContain("berth is 19");
  const ref = /ref=(\w+)/.exec((await browse(stage, "Once more", [home])).last)[1];
  const tried = await browse(stage, "Click it", [{ action: "click", ref }], { as: stage.discord.alice });
  expect([tried.cards, tried.last]).toEqual([[], expect.stringContaining("No page is open")]);
  const { results } = await browse(stage, "Me too", [{ action: "look" }, home, typeIt], { as: stage.discord.alice });
  expect(results[0]).toContain("No page is open");
  expect(results[1]).toContain('textbox "Password"');
  expect(results[2]).toContain("only in the owner's turns");
  expect(everythingIn(stage.requests("agent").at(-1))).not.toMatch(/berth is 19|data:image/);

  const headers = { authorization: "Bearer for-the-trigger" };
  const trigger = {
    say: (_, body) => fetch(`http://127.0.0.1:${port}/hooks/alerts`, { method: "POST", headers, body }),
  };
  const woken = await browse(stage, url, [home, typeIt], { as: trigger });
  expect(woken.results).toEqual([
    expect.stringContaining('textbox "Password"'),
    expect.stringContaining("only in the owner's turns"),
  ]);
  expect(everythingIn(stage.requests("agent").at(-1))).not.toContain("berth is 19");
});

test("a secret is not typed on another site, in its frame, or where it would be published", async (context) => {
  const other = await harbour(context);
  const { url } = await site(context, {
    "/": `<textarea aria-label="Comment"></textarea><iframe src="${other.url}"></iframe>`,
  });
  const stage = await open(context, secretFor(url));
  const { results, cards } = await browse(stage, url, [
    { action: "open", url },
    typeIt,
    { ...typeIt, secret: "constructor" },
    { ...typeIt, on: "textbox ..Comment" },
  ]);
  expect(results[1]).toContain(`that secret is for ${url}, and the field is on ${other.url}`);
  expect(results[2]).toContain("No secret has that name. There are: harbour.");
  expect(results[3]).toContain("only into a one-line field");
  expect(cards).toHaveLength(1);
});

test("no part of a secret shows after a key or in a short field, and a download has it masked", async (context) => {
  const { url, seen } = await site(context, {
    "/": `${SIGN_IN}<input aria-label="Short" maxlength="12">`,
    "/in": "Welcome",
    "/export": `Your password is ${PASSWORD}.`,
  });
  const stage = await open(context, secretFor(url));
  const press = (text) => ({ action: "press", on: "textbox ..Password", text });
  const { results } = await browse(stage, `${url} ${url}/export`, [
    { action: "open", url },
    { ...typeIt, on: "textbox ..Short" },
    typeIt,
    press("Backspace"),
    press("Enter"),
    { action: "download", url: "/export", path: "export.html" },
  ]);
  expect(results[1]).toContain("did not take the whole secret");
  expect(results[3]).toContain("only Enter, Tab and Escape");
  expect(results.join()).not.toContain("made-up");
  expect(seen.map(({ path }) => path)).toContain(`/in?${new URLSearchParams({ p: PASSWORD })}`);
  expect(inWorkspace(stage, "export.html")).toBe("<!doctype html>Your password is [secret].");
});

test("local storage lasts across a restart, and sites that were only read do not pile up", async (context) => {
  const home = await site(context, {
    "/": `<button onclick="localStorage.crew = 19">Enter</button><script>document.write("Crew " + localStorage.crew)</script>`,
  });
  const others = await Promise.all(
    [1, 2, 3, 4].map(() => site(context, { "/": "News<script>localStorage.seen = 1</script>" })),
  );
  const urls = [home, ...others].map(({ url }) => url);
  const [first, ...rest] = urls.map((url) => ({ action: "open", url }));
  const stage = await open(context);
  await browse(stage, urls.join(" "), [first, { action: "click", on: "button ..Enter" }, ...rest]);
  const { origins } = JSON.parse(readFileSync(stage.project.path("data/browser/logins.json"), "utf8"));
  expect(origins.map(({ origin }) => origin)).toEqual(urls.toSpliced(1, 1));
  await stage.restart();
  expect((await browse(stage, "Again", [first])).last).toContain("Crew 19");
});

test("a screenshot has a secret painted over", async (context) => {
  const style = "position: fixed; left: 0; top: 0; width: 400px; height: 40px; background: red";
  const { url } = await site(context, {
    "/": `<input aria-label="Password" style="${style}">`,
    "/shadow": `<div><template shadowrootmode="open"><div style="${style}">${PASSWORD}</div></template></div>`,
  });
  const stage = await open(context, secretFor(url));
  const shot = (path) => ({ action: "screenshot", path });
  await browse(stage, `${url} ${url}/shadow`, [
    { action: "open", url },
    shot("before.png"),
    typeIt,
    shot("after.png"),
    { action: "open", url: "/shadow" },
    shot("shadow.png"),
  ]);
  const coloursOfField = (path) => {
    const { data, width, channels } = decode(readFileSync(stage.project.path(`data/work/${path}`)));
    const at = (x) => (20 * width + x) * channels;
    return [...new Set(Array.from({ length: 300 }, (_, x) => data.slice(at(x + 10), at(x + 10) + 3).join()))];
  };
  expect([coloursOfField("before.png"), coloursOfField("after.png")]).toEqual([["255,0,0"], ["136,136,136"]]);
  expect(coloursOfField("shadow.png")).toEqual(["136,136,136"]);
});
