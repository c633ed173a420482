import { createSocket } from "node:dgram";
import { once } from "node:events";
import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { startStage } from "../../support/stage.ts";
import { everythingIn, offeredIn } from "../../support/tool-user.ts";
import { inWorkspace, put } from "../../support/workspace.ts";
import { browse, open, site } from "./support.ts";

const FORM = `<h1>Berths</h1><p>Moorings are let by the night.</p><form method="post" action="/booked" enctype="multipart/form-data">
  <label>Vessel <input name="vessel"></label><label>Pier <select name="pier"><option>North<option>South</select></label>
  <label>Papers <input name="papers" type="file"></label><button>Book</button></form>
  <button onclick="this.after('Tide is low')">Tide</button><a href="/fees">Fees</a>`;
const fees = (_, response) =>
  response.setHeader("content-disposition", 'attachment; filename="../fees.csv"').end("night,12");

test("a form is filled in after one card, and each step tells only what has changed", async (context) => {
  const { url, seen } = await site(context, { "/": FORM, "/booked": "<h1>Booked</h1>", "/fees": fees });
  const stage = await open(context);
  put(stage, "papers.txt", "Registered in Leith");
  const { results, cards } = await browse(stage, `Book at ${url}`, [
    { action: "open", url },
    { action: "click", on: "button ..Tide" },
    { action: "type", on: "textbox ..Vessel", text: "Kittiwake" },
    { action: "choose", on: "combobox ..Pier", text: "South" },
    { action: "upload", on: "button ..Papers", path: "papers.txt" },
    { action: "download", on: "link ..Fees" },
    { action: "download", url: "fees" },
    { action: "click", on: "button ..Book" },
    { action: "back" },
    { action: "screenshot" },
  ]);
  expect(results[0]).toMatch(
    /^<rt:page url=".*" untrusted="true">.*heading "Berths".*link "Fees" \[ref=\w+\] \[url=fees\]/s,
  );
  expect(results[1]).toContain("Tide is low");
  expect(results.slice(1, 5).join()).not.toContain("Moorings");
  expect(cards).toHaveLength(1);
  expect(cards[0].content).toMatch(/on http:.*127\.0\.0\.1:\d+.*, it would click button "Tide"/);
  expect(seen.find(({ path }) => path === "/booked").body).toMatch(
    /Kittiwake.*South.*papers\.txt.*Registered in Leith/s,
  );
  const saved = results.slice(5, 7).map((result) => /Saved as (downloads\/[^/ ]+)/.exec(result)[1]);
  expect([new Set(saved).size, ...saved.map((path) => inWorkspace(stage, path))]).toEqual([2, "night,12", "night,12"]);
  expect(results[7]).toContain('heading "Booked"');
  expect(results[8]).toContain('heading "Berths"');
  expect(inWorkspace(stage, "screenshots/screenshot.png")).toContain("PNG");
  expect(everythingIn(stage.requests("agent").at(-1))).toContain("data:image/png;base64");
});

test("a file that Chromium would show is saved byte for byte, and one that never ends is given up", async (context) => {
  const PDF = "%PDF-1.1 tide tables";
  const { url } = await site(context, {
    "/": `<a href="/a.pdf">Here</a><a href="/a.pdf" target="_blank">There</a><a href="/endless">All</a>`,
    "/a.pdf": (_, response) => response.setHeader("content-type", "application/pdf").end(PDF),
    "/endless": (_, response) =>
      new Readable({
        read() {
          this.push(Buffer.alloc(2 ** 20));
        },
      }).pipe(response),
  });
  const stage = await open(context);
  const { last } = await browse(stage, url, [
    { action: "open", url },
    { action: "download", url: "/a.pdf", path: "1.pdf" },
    { action: "download", on: "link ..Here", path: "2.pdf" },
    { action: "download", on: "link ..There", path: "3.pdf" },
    { action: "download", url: "/endless" },
  ]);
  expect([1, 2, 3].map((name) => inWorkspace(stage, `${name}.pdf`))).toEqual([PDF, PDF, PDF]);
  expect(last).toContain("over the limit of 100 MB");
});

test("frames that load late or never do not hold a page up, and a frame's own ref is no way past its card", async (context) => {
  const other = await site(context, { "/": "<button>Elsewhere</button>" });
  const { url } = await site(context, {
    "/": `<div onclick="this.after('Unfolded')">Pick one</div><p style="height: 20000px"></p><iframe loading="lazy" src="${other.url}"></iframe>`,
    "/stuck": `<h1>Still here</h1><iframe src="/never"></iframe>`,
    "/never": () => {},
  });
  const stage = await open(context);
  const { results, cards } = await browse(stage, `${url} ${url}/stuck`, [
    { action: "open", url },
    { action: "click", on: "- generic" },
    { action: "click", on: "- iframe" },
    { action: "press", on: "- iframe", text: "Enter" },
    { action: "open", url: "/stuck" },
  ]);
  expect(results[0]).toContain('button "Elsewhere"');
  expect(results[1]).toContain("Unfolded");
  expect(cards.map(({ content }) => content.includes(new URL(other.url).port))).toEqual([false, true]);
  expect(results[3]).toContain("That takes no keys");
  expect(results[4]).toContain("Still here");
});

test("Approve allows one step, a site that is allowed is no other site, and the next request asks again", async (context) => {
  const other = await site(context, { "/": "<button>Elsewhere</button>" });
  const { url } = await site(context, { "/": `<button>Here</button><iframe src="${other.url}"></iframe>` });
  const stage = await open(context);
  const here = { action: "click", on: "button ..Here" };
  const once = await browse(stage, url, [{ action: "open", url }, here, here], { answer: "Approve" });
  expect(once.cards).toHaveLength(2);
  const labels = [];
  const beforeAnswer = ({ buttons }) => labels.push(...buttons.flat().map(({ label }) => label));
  const { cards } = await browse(stage, "Again", [here, here, { action: "click", on: "button ..Elsewhere" }], {
    beforeAnswer,
  });
  expect(cards.map(({ content }) => content.includes(new URL(other.url).port))).toEqual([false, true]);
  expect(labels).not.toContain("Always allow");
  expect((await browse(stage, "And again", [here])).cards).toHaveLength(1);
});

test("a long page comes in parts, and scrolling reaches all of it", async (context) => {
  const rows = Array.from({ length: 600 }, (_, at) => `<p>Entry number ${at} of the harbour's log</p>`);
  const { url } = await site(context, { "/": rows.join("") });
  const stage = await open(context);
  const scroll = { action: "scroll" };
  const { results } = await browse(stage, url, [
    { action: "open", url },
    scroll,
    scroll,
    { ...scroll, text: "Number 300 " },
  ]);
  expect(Math.max(...results.map(({ length }) => length))).toBeLessThan(12_500);
  expect(
    new Set(
      results
        .slice(0, 3)
        .join()
        .match(/number \d+/g),
    ).size,
  ).toBe(600);
  expect(results[2]).toContain("This is the end of the page.");
  expect(results[3]).toMatch(/^[^-]*- paragraph: Entry number 298/s);
});

test("only links that were given open, and nothing private is reached by any route", async (context) => {
  const inner = await site(context, { "/": "Inner" }, "127.0.0.2");
  const udp = createSocket("udp4", () => inner.seen.push("a datagram")).bind(0, "127.0.0.2");
  await once(udp, "listening");
  context.onTestFinished(() => void udp.close());
  const call = `const call = new RTCPeerConnection({ iceServers: [{ urls: "stun:127.0.0.2:${udp.address().port}" }] });
    call.createDataChannel("data"); call.setLocalDescription()`;
  const ws = inner.url.replace("http", "ws");
  const outer = await site(context, {
    "/": `<a href="/next#part">Next</a><img src="${inner.url}"><script>new WebSocket("${ws}"); new WebSocket("/live"); fetch("${inner.url}"); ${call}</script>`,
    "/next": "<script>document.write('At ' + location.hash)</script>",
    "/away": (_, response) => response.writeHead(302, { location: inner.url }).end(),
  });
  const stage = await open(context);
  const urls = [
    outer.url,
    "/next#part",
    "/next#notes",
    "/next?notes=1",
    "file:///etc/hostname",
    "chrome://version",
    inner.url,
    "/away",
  ];
  const { results } = await browse(
    stage,
    `${outer.url} ${outer.url}/away ${inner.url}`,
    urls.map((url) => ({ action: "open", url })),
  );
  expect(results[1]).toContain("At #part");
  expect(results[2]).toContain("nobody gave the part after the #");
  expect(results[3]).toContain("Refused: open only a URL");
  for (const result of results.slice(4, 6)) expect(result).toContain("only http and https");
  for (const result of results.slice(6)) expect(result).toContain("127.0.0.2 is a private address");
  expect(inner.seen).toEqual([]);
  expect(outer.seen.map(({ path }) => path).sort()).toEqual(["/", "/away", "/live", "/next"]);
});

test("a go-ahead does nothing once its element has become another", async (context) => {
  let isSwapped = false;
  const script = `setInterval(async () => { if (await (await fetch("/swapped")).json()) { b.remove(); fetch("/gone") } }, 100)`;
  const { url, seen } = await site(context, {
    "/": `<button id="b" onclick="fetch('/clicked')">Keep</button><script>${script}</script>`,
    "/swapped": (_, response) => response.end(String(isSwapped)),
  });
  const stage = await open(context);
  const beforeAnswer = () => {
    isSwapped = true;
    return stage.until("the button to go", () => seen.some(({ path }) => path === "/gone"));
  };
  const { last } = await browse(
    stage,
    url,
    [
      { action: "open", url },
      { action: "click", on: "button ..Keep" },
    ],
    { beforeAnswer },
  );
  expect(last).toContain("The page has no element");
  expect(seen.map(({ path }) => path)).not.toContain("/clicked");
});

test("web_read and research read a page that its script writes, and otherwise say why not", async (context) => {
  const script = `setTimeout(() => app.innerHTML = '<h1>High water at ' + 6 * 7 + '</h1><a href="/more">More</a>', 300)`;
  const { url } = await site(context, {
    "/": `<div id="app"></div><script>${script}</script>`,
    "/login": `<script>document.write('Sign in <input type="password">')</script>`,
    "/app": "<script>document.write('At ' + location.hash + '.')</script>",
    "/closed": (_, response) => response.writeHead(403).end("No bots."),
  });
  const stage = await open(context);
  const fetches = [{ url }, { urls: [`${url}/app#/tides`, `${url}/app#/notes`] }];
  stage.worker = () =>
    fetches.length > 0 ? { toolCalls: [{ name: "fetch_content", args: fetches.shift() }] } : "Read.";
  const reads = ["", "/login", "/closed", "/app#/tides"].map((path) => ({ name: "web_read", url: url + path }));
  const research = { name: "delegate_task", title: "Tides", task: `Read ${url}` };
  const { results } = await browse(stage, reads.map(({ url }) => url.replace("http://", "")).join(" "), [
    ...reads,
    { name: "web_read", url: `${url}/app#/notes` },
    research,
  ]);
  expect(results[0]).toMatch(/High water at 42.*More: http.*\/more/s);
  expect(results[1]).toContain("it needs a login");
  expect(results[2]).toContain("the site refused the bot (HTTP 403)");
  expect(results.slice(3, 5)).toEqual([expect.stringContaining("At #/tides."), expect.stringContaining("At .")]);
  const [, page, parts] = await stage.until(
    "the worker's pages",
    () => stage.requests("worker")[2] && stage.requests("worker"),
  );
  expect(page.toolResult).toContain("High water at 42");
  expect(parts.toolResult.match(/^At .*/gm)).toEqual(["At #/tides.", "At ."]);
});

test("with no browser the tool is not offered, and web_read and doctor say how to get one", async (context) => {
  const { url } = await site(context, { "/": "<div></div><script>document.write('Hello')</script>" });
  const config = { browser: { path: "/nowhere/chromium" }, web: { allowRanges: ["127.0.0.1/32"] } };
  const stage = await startStage(context, { config });
  expect((await browse(stage, url, [{ name: "web_read", url }])).last).toMatch(
    /without its scripts.*Install Chromium/s,
  );
  expect(offeredIn(stage.requests("agent")[0])).not.toContain("browser");
  stage.configure();
  expect((await stage.run(["doctor"], { env: { PATH: "/nowhere" } })).stdout).toMatch(
    /browser.*None is installed.*Install Chromium/s,
  );
});
