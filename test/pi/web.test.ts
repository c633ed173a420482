import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { parseConfig } from "../../src/config/parse.ts";
import { explain } from "../../src/lib/problem.ts";
import { openWeb } from "../../src/pi/web/web.ts";
import { Project } from "../support/project.ts";
import { type LoopbackWeb, pdfSaying, startWeb } from "../support/web.ts";

const { signal } = new AbortController();
let site: LoopbackWeb;
let project: Project;

beforeEach(async () => {
  site = await startWeb();
  project = new Project();
});

afterEach(async () => {
  vi.unstubAllEnvs();
  await site.close();
  project.remove();
});

/** Always with the loopback search server, so that no test can reach a hosted one. */
async function open({ allowRanges = site.allowRanges, searxngUrl = site.origin } = {}) {
  const config = parseConfig({ model: "test/model", web: { searxngUrl, allowRanges } }, project.dir);
  vi.stubEnv("PI_CODING_AGENT_DIR", config.agentDir);
  const web = await openWeb(config);
  onTestFinished(() => web.close());
  const task = web.forTask();
  return {
    web,
    call: (name: string, args: unknown) => task.call(name, args, signal),
    refusal: (url: string) => web.read(url, signal).then(() => expect.unreachable(), explain),
  };
}

function serve(path: string, type: string, body: string | Buffer) {
  return site.route(path, (_, response) => response.setHeader("content-type", type).end(body));
}

describe("searching", () => {
  test("a search reaches the user's server on loopback with no allowed range", async () => {
    const { call } = await open({ allowRanges: [] });
    const step = await call("web_search", { query: "spring tides", queries: ["", "neap"], recencyFilter: "week" });
    expect(step).toMatchObject({ failed: false, searched: ["spring tides", "neap"], read: [] });
    expect(step.text).toContain("Spring tides follow the new moon.");
    expect(step.text).toContain(`${site.origin}/tides`);
    expect(site.queries().sort()).toEqual(["neap", "spring tides"]);
    expect(site.requests[0]?.url.searchParams.get("time_range")).toBe("week");
  });

  test("a failing search server is reported, and one named by the environment is not tried", async () => {
    const other = await startWeb();
    onTestFinished(other.close);
    vi.stubEnv("SEARXNG_BASE_URL", other.origin);
    site.route("/search", (_, response) => response.writeHead(503).end("resting"));
    const step = await (await open()).call("web_search", { query: "tides" });
    expect(step).toMatchObject({ failed: true, searched: [] });
    expect(step.text).toMatch(/The search failed: SearXNG search error 503: resting$/);
    expect(other.requests).toEqual([]);
  });

  test("a login in the search server's URL is sent as a header", async () => {
    const { call } = await open({ searxngUrl: site.origin.replace("//", "//ada:p%40ss@") });
    await call("web_search", { query: "tides" });
    expect(site.requests[0]?.headers.authorization).toBe(`Basic ${btoa("ada:p@ss")}`);
  });

  test("huge results are cut", async () => {
    site.hits = [{ url: `${site.origin}/tides`, title: "Tides", content: "wave ".repeat(50_000) }];
    const step = await (await open()).call("web_search", { queries: ["a", "b", "c"] });
    expect(step.searched).toHaveLength(3);
    expect(step.text.length).toBeLessThan(50_000);
  });
});

describe("reading", () => {
  test("pages and PDFs come as text, and only those that were read are listed", async () => {
    const pdf = serve("/neap.pdf", "application/pdf", pdfSaying("Neap tides are weak"));
    const broken = site.route("/broken", (_, response) => response.writeHead(500).end());
    const step = await (await open()).call("fetch_content", { urls: [`${site.origin}/tides`, broken, pdf] });
    expect(step).toMatchObject({ failed: false, searched: [], read: [`${site.origin}/tides`, pdf] });
    expect(step.text).toMatch(/by a day or two.*HTTP 500.*Neap tides are weak/s);
    expect(step.text).not.toMatch(/<p>|web-search\.json|saved to/);
  });

  test("a task reads on in a long page from its own copy, which no other task gets", async () => {
    const url = serve("/long", "text/plain", `${"wave ".repeat(12_000)}FIRST ENDING`);
    const { web, call } = await open();
    const start = await call("fetch_content", { url });
    expect(start.text).not.toContain("ENDING");
    const offset = Number(/offset (\d+)/.exec(start.text)?.[1]);
    serve("/long", "text/plain", `${"wave ".repeat(12_000)}SECOND ENDING`);
    expect((await call("fetch_content", { url, offset })).text).toMatch(/FIRST ENDING$/);
    expect((await web.forTask().call("fetch_content", { url, offset }, signal)).text).toMatch(/SECOND ENDING$/);
  });

  test("long pages at long addresses stay under 50,000 characters", async () => {
    const page = serve("/long", "text/plain", "wave ".repeat(100_000));
    const [url = "", ...urls] = [..."abcdef"].map((letter) => `${page}?`.padEnd(2000, letter));
    const { call } = await open();
    const step = await call("fetch_content", { url, urls });
    expect(step.read).toHaveLength(6);
    expect(step.text.length).toBeLessThan(50_000);
  });

  test("a missing page and a picture each fail with the reason", async () => {
    const { refusal } = await open();
    expect(await refusal(`${site.origin}/gone`)).toBe("The page could not be read: HTTP 404: Not Found");
    expect(await refusal(serve("/a.png", "image/png", "x"))).toMatch(/Image fetching is disabled/);
  });

  test("an abort ends a call that hangs, and so does closing", async () => {
    const url = site.route("/hang", () => {});
    const { web } = await open();
    const stop = new AbortController();
    const stopped = web.forTask().call("fetch_content", { url }, stop.signal);
    const closed = web.read(url, signal).catch(explain);
    await expect.poll(() => site.requests.length, { timeout: 20_000 }).toBe(2);
    stop.abort(new Error("Stop was pressed"));
    await expect(stopped).rejects.toThrow("Stop was pressed");
    await web.close();
    expect(await closed).toMatch(/closed/);
  });
});

test("a thread reads afresh for its own scope, and goes with its files after a failure or the close", async () => {
  mkdirSync(project.path("tmp"));
  vi.stubEnv("TMPDIR", project.path("tmp"));
  const threads = [];
  const note = (thread) => threads.push(thread);
  process.on("worker", note);
  onTestFinished(() => void process.off("worker", note));
  const alive = () => threads.map(({ threadId }) => threadId !== -1);
  const { web } = await open();
  const read = (text: string, scope?: string) =>
    web.read(serve("/tide.pdf", "application/pdf", pdfSaying(text)), signal, scope);
  expect(await read("High water", "a")).toContain("High water");
  expect(await read("Low water", "a")).toContain("Low water");
  await read("Slack water");
  await read("Slack water", "b");
  expect(alive()).toEqual([true, false, true]);
  expect(readdirSync(project.path("tmp"))).toHaveLength(2);
  const outOfRange = site.origin.replace("127.0.0.1", "[::ffff:127.0.0.1]");
  await expect(web.read(`${outOfRange}/tides`, signal, "a")).rejects.toThrow("private address");
  expect(alive()).toEqual([false, false, true]);
  await web.close();
  expect(alive()).toEqual([false, false, false]);
  expect(readdirSync(project.path("tmp"))).toEqual([]);
});

describe("what a model may not do", () => {
  test("a private address is refused before any request, with the setting that allows it", async () => {
    const { refusal } = await open({ allowRanges: [] });
    expect(await refusal(`${site.origin}/tides`)).toContain('add "127.0.0.1/32" to web.allowRanges');
    expect(await refusal(site.origin.replace("127.0.0.1", "localhost"))).toContain("web.allowRanges");
    expect(site.requests).toEqual([]);
  });

  test("a redirect out of the allowed range is refused, and one inside it is followed", async () => {
    const redirect = (path: string, location: string) =>
      site.route(path, (_, response) => response.writeHead(302, { location }).end());
    const sameServerByIPv6 = site.origin.replace("127.0.0.1", "[::ffff:127.0.0.1]");
    const { web, refusal } = await open();
    expect(await refusal(redirect("/out", `${sameServerByIPv6}/tides`))).toContain("web.allowRanges");
    expect(site.requests.map(({ url }) => url.pathname)).toEqual(["/out"]);
    expect(await web.read(redirect("/in", "/tides"), signal)).toContain("Spring tides");
  });

  test("a range that holds every address is accepted", async () => {
    const { web } = await open({ allowRanges: ["0.0.0.0/0", "::/0"] });
    expect(await web.read(`${site.origin}/tides`, signal)).toContain("Spring tides");
  });

  test("local files cannot be read", async () => {
    project.write("clip.mp4", "private");
    const path = project.path("clip.mp4");
    const step = await (await open()).call("fetch_content", { urls: [path, pathToFileURL(path).href] });
    expect(step).toMatchObject({ failed: true, read: [] });
    expect(step.text.match(/not a web address/g)).toHaveLength(2);
  });

  test("arguments that are not on the list are accepted and have no effect", async () => {
    const extras = { proxy: "nonsense", auth: true, provider: "none", workflow: "x", model: "x", includeContent: true };
    const { web, call } = await open();
    expect((await call("web_search", { query: "tides", ...extras })).searched).toEqual(["tides"]);
    expect(site.requests.map(({ url }) => url.pathname)).toEqual(["/search"]);
    const page = await call("fetch_content", { url: `${site.origin}/tides`, mode: "answer", ...extras });
    expect(page.text).toContain("by a day or two");
    for (const { schema } of web.forTask().tools) expect(schema).not.toHaveProperty("additionalProperties");
  });

  test.each([
    ["web_search", {}, /at least one query/],
    ["web_search", { queries: [..."abcdef"] }, /<=5 items.*queries/s],
    ["fetch_content", { url: 7 }, /expected string.*url/s],
    ["source_check", { claim: "tides" }, /no tool source_check/],
  ])("%s with %j says what is wrong", async (name, args, reason) => {
    const step = await (await open()).call(name, args);
    expect(step).toEqual({ text: expect.stringMatching(reason), failed: true, searched: [], read: [] });
  });
});

test("the user's own web-search.json is neither obeyed nor changed, and no file is left anywhere", async () => {
  const theirs = JSON.stringify({ fetchContent: { curl: "no-such-program" }, pdf: { enabled: false } });
  project.write("data/pi/web-search.json", theirs);
  mkdirSync(project.path("tmp"));
  vi.stubEnv("TMPDIR", project.path("tmp"));
  vi.stubEnv("HOME", project.home);
  vi.stubEnv("PI_WEB_ACCESS_CACHE_ROOT", project.path("cache"));
  const { web } = await open();
  expect(await web.read(serve("/neap.pdf", "application/pdf", pdfSaying("Neap tides")), signal)).toContain(
    "Neap tides",
  );
  await web.close();
  expect(readFileSync(project.path("data/pi/web-search.json"), "utf8")).toBe(theirs);
  expect(readdirSync(project.path("data/pi"))).toEqual(["web-search.json"]);
  expect([...readdirSync(project.path("tmp")), ...readdirSync(project.home)]).toEqual([]);
  expect(existsSync(project.path("cache"))).toBe(false);
});
