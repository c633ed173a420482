import { readFileSync, statSync } from "node:fs";
import { decode } from "fast-png";
import { expect, test } from "vitest";
import { everythingIn } from "../../support/tool-user.ts";
import { browse, open, PASSWORD, site } from "./support.ts";

const SIGN_IN = `<form action="/in"><label>Password <input name="p" type="password"></label><button>Enter</button></form>`;
const secretFor = (url) => ({ browser: { secrets: { harbour: { site: url, value: PASSWORD } } } });
const typeIt = { action: "type", on: "textbox ..Password", secret: "harbour" };

function harbour(context) {
  return site(context, {
    "/": ({ cookie }) => (cookie === "crew=1" ? "<h1>The owner's berth is 19</h1>" : SIGN_IN),
    "/in": ({ path }, response) => {
      const given = new URL(path, "http://host").searchParams.get("p");
      if (given === PASSWORD) response.setHeader("set-cookie", "crew=1");
      return `<title>${given}</title><h1>Welcome aboard</h1><p>You typed ${given}</p><a href="${path}">Again</a>`;
    },
  });
}

test("a login lasts across a kill, is the owner's alone, and its secret reaches only the site", async (context) => {
  const { url } = await harbour(context);
  const stage = await open(context, { ...secretFor(url), toolTiers: { browser: "member" } }, { child: true });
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
  const { results } = await browse(stage, "Me too", [{ action: "look" }, home, typeIt], { as: stage.discord.alice });
  expect(results[0]).toContain("No page is open");
  expect(results[1]).toContain('textbox "Password"');
  expect(results[2]).toContain("only in the owner's turns");
  expect(everythingIn(stage.requests("agent").at(-1))).not.toMatch(/berth is 19|data:image/);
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

test("a screenshot has a secret painted over", async (context) => {
  const style = "position: fixed; left: 0; top: 0; width: 400px; height: 40px; background: red";
  const { url } = await site(context, { "/": `<input aria-label="Password" style="${style}">` });
  const stage = await open(context, secretFor(url));
  const shot = (path) => ({ action: "screenshot", path });
  await browse(stage, url, [{ action: "open", url }, shot("before.png"), typeIt, shot("after.png")]);
  const coloursOfField = (path) => {
    const { data, width, channels } = decode(readFileSync(stage.project.path(`data/work/${path}`)));
    const at = (x) => (20 * width + x) * channels;
    return [...new Set(Array.from({ length: 300 }, (_, x) => data.slice(at(x + 10), at(x + 10) + 3).join()))];
  };
  expect([coloursOfField("before.png"), coloursOfField("after.png")]).toEqual([["255,0,0"], ["136,136,136"]]);
});
