import { spawn } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { strToU8, zipSync } from "fflate";
import { expect } from "vitest";
import { listenOnLoopback } from "../../../src/testing/common/loopback.ts";
import { test } from "../../support/concurrent.ts";
import { git } from "../../support/git-server.ts";
import { raise, resultOf, tell } from "../../support/holds.ts";
import { talk } from "../../support/talk.ts";
import { approve, open } from "../settings/support.ts";

const install = (url: string) => ({ name: "skill_install", args: { url } });
const skill = (name: string, body = "Do it.") => `---\nname: ${name}\ndescription: About ${name}.\n---\n${body}`;
const withMode = (text: string, mode: number) => [strToU8(text), { os: 3, attrs: mode << 16 }];
const zip = (files: object) =>
  Buffer.from(
    zipSync(
      Object.fromEntries(
        Object.entries(files).map(([name, data]) => [name, typeof data === "string" ? strToU8(data) : data]),
      ),
    ),
  );
const config = ({ alice }) => ({ web: { allowRanges: ["127.0.0.1/32"] }, access: { admins: { users: [alice.id] } } });

/** Serves zips, redirects and, from `root`, repositories. */
async function serve(context, root = "") {
  const { server, origin, close } = await listenOnLoopback();
  context.onTestFinished(close);
  const site = { origin, pages: {}, asked: [] };
  server.on("request", async (request, response) => {
    site.asked.push(request.url);
    const [path, query = ""] = request.url.split("?");
    const page = site.pages[path];
    if (typeof page === "string") return response.writeHead(302, { location: page }).end();
    if (page || !root) return response.writeHead(page ? 200 : 404).end(page);
    const env = {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: root,
      GIT_HTTP_EXPORT_ALL: "1",
      PATH_INFO: path,
      QUERY_STRING: query,
    };
    const backend = spawn("git", ["http-backend"], {
      env: { ...env, REQUEST_METHOD: request.method, CONTENT_TYPE: request.headers["content-type"] },
    });
    request.pipe(backend.stdin.on("error", () => {}));
    const answer = await buffer(backend.stdout);
    const start = answer.indexOf("\r\n\r\n") + 4;
    response
      .setHeader("content-type", /Content-Type: (.*)\r/.exec(String(answer))?.[1] ?? "")
      .end(answer.subarray(start));
  });
  return site;
}

test("a zip is installed as its card listed it, replaces a skill only if that is said, and is undone", async (context) => {
  const [stage, site] = await Promise.all([open(context, { config }), serve(context)]);
  const path = (file: string) => stage.project.path(`data/skills/tides/${file}`);
  const url = `${site.origin}/latest`;
  site.pages["/latest"] = "/tides.zip";
  site.pages["/tides.zip"] = zip({ "t/SKILL.md": skill("tides"), "t/bin/run.sh": withMode("echo 1", 0o100755) });
  await tell(stage, url);
  const card = await raise(stage, [install(url)]);
  expect(card.content).toMatch(/installs the skill tides.*SKILL\.md.*bin\/run\.sh \(6 bytes, executable\)/s);
  site.pages["/tides.zip"] = zip({ "SKILL.md": skill("tides", "Changed."), "new/table.csv": "1" });
  expect(await approve(stage, card)).toContain("Installed tides");
  expect(statSync(path("bin/run.sh")).mode & 0o100).toBe(0o100);
  expect(await resultOf(stage, { name: "skill_read", args: { name: "tides" } })).toContain("Do it.");

  const again = await raise(stage, [install(url)]);
  expect(again.content).toContain("replaces the existing skill tides");
  await approve(stage, again);
  expect(readdirSync(path(""))).toEqual(["SKILL.md", "new"]);
  const { command, during } = talk(stage);
  await during(() => command("/roundtable undo"));
  expect(readdirSync(path(""))).toEqual(["SKILL.md", "bin"]);
  expect(readFileSync(path("SKILL.md"), "utf8")).toContain("Do it.");
  expect(statSync(path("bin/run.sh")).mode & 0o100).toBe(0o100);
});

test("a folder of a repository is installed from a forge's link, and from a path only by the owner", async (context) => {
  const stage = await open(context, { config });
  const { project } = stage;
  for (const name of ["maps", "tides"]) project.write(`forge/acme/kit/skills/${name}/SKILL.md`, skill(name));
  project.write("forge/acme/kit/skills/maps/draw.py", "print(1)");
  const repository = project.path("forge/acme/kit");
  chmodSync(`${repository}/skills/maps/draw.py`, 0o755);
  for (const args of ["init -b next/one", "add .", "commit -qm First"]) git(repository, ...args.split(" "));
  const { origin } = await serve(context, project.path("forge"));
  const [whole, folder] = [`${origin}/acme/kit`, `${origin}/acme/kit/tree/next/one/skills/maps`];
  await tell(stage, `${whole} ${folder}`);

  expect(await resultOf(stage, install(whole))).toContain("2 skills: skills/maps, skills/tides");
  await approve(stage, await raise(stage, [install(folder)]));
  expect(readFileSync(project.path("data/skills/maps/draw.py"), "utf8")).toBe("print(1)");
  expect(statSync(project.path("data/skills/maps/draw.py")).mode & 0o100).toBe(0o100);
  const { command, during } = talk(stage);
  await during(() => command("/roundtable undo"));
  expect(existsSync(project.path("data/skills/maps"))).toBe(false);
  await during(() => command("/roundtable redo"));
  expect(readdirSync(project.path("data/skills/maps"))).toEqual(["SKILL.md", "draw.py"]);

  expect(await resultOf(stage, install(`file://${repository}#tides`), stage.discord.alice)).toContain("Only the owner");
  expect((await raise(stage, [install(`${repository}#tides`)])).content).toContain("installs the skill tides");
});

test("an admin installs an attached zip, and one that is unsafe or no skill is refused with the cause", async (context) => {
  const stage = await open(context, { config });
  const { alice } = stage.discord;
  await tell(stage, "Here", { as: alice, files: [{ name: "maps.zip", data: zip({ "SKILL.md": skill("maps") }) }] });
  expect(await approve(stage, await raise(stage, [install("maps.zip")], alice), alice)).toContain("Installed maps");

  const good = { "SKILL.md": skill("bad") };
  const refusals = [
    [zip({ ...good, "../out.txt": "x" }), /leads out of its folder/],
    [zip({ ...good, key: withMode("../../secrets.json", 0o120777) }), /"key" is a link/],
    [zip({ ...good, big: new Uint8Array(21 * 2 ** 20) }), /limits are 500 files and 20 MB/],
    [zip({ "README.md": "x" }), /no SKILL\.md/],
    [zip({ "SKILL.md": "No heading." }), /cannot be loaded/],
    [zip({ "SKILL.md": skill("../up") }), /name in its SKILL\.md/],
    ["text", /not a zip/],
  ];
  for (const [bytes, told] of refusals) {
    stage.project.write("data/work/bad.zip", bytes);
    expect(await resultOf(stage, install("bad.zip"))).toMatch(told);
  }
  expect(readdirSync(stage.project.path("data/skills"))).toEqual(["maps"]);
  expect(readdirSync(stage.project.path("data/skills-waiting"))).toEqual([]);
});

test("a link that nobody wrote, or that leads to a private address, is not opened", async (context) => {
  const [closed, allowed, site] = await Promise.all([open(context), open(context, { config }), serve(context)]);
  const url = `${site.origin}/a.zip`;
  expect(await resultOf(allowed, install(url))).toContain("only a URL that a person wrote");
  await Promise.all([tell(closed, url), tell(allowed, url)]);
  expect(await resultOf(closed, install(url))).toContain("127.0.0.1 is a private address");
  expect(site.asked).toEqual([]);
  site.pages["/a.zip"] = `${site.origin.replace("127.0.0.1", "localhost")}/b.zip`;
  expect(await resultOf(allowed, install(url))).toContain("localhost is a private address");
  expect(site.asked).toEqual(["/a.zip"]);
});
