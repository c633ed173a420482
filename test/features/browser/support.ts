import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { findChromium, NO_CHROMIUM } from "../../support/chromium.ts";
import { type Stage, type StageOptions, startStage } from "../../support/stage.ts";

export const PASSWORD = 'made-up "pass" & 4471';

/** A site on loopback. A route gives a page's HTML, or answers by itself. */
export async function site(context, routes, host = "127.0.0.1") {
  const seen = [];
  const server = createServer(async (request, response) => {
    const visit = { path: request.url, cookie: request.headers.cookie, body: await text(request) };
    if (request.url !== "/favicon.ico") seen.push(visit);
    const route = routes[new URL(request.url, "http://host").pathname];
    const html = typeof route === "function" ? route(visit, response) : route;
    if (!route) response.writeHead(404).end("Not here.");
    else if (typeof html === "string") response.setHeader("content-type", "text/html").end(`<!doctype html>${html}`);
  }).listen(0, host);
  await once(server, "listening");
  server.on("upgrade", (request, socket) => seen.push({ path: request.url }) && socket.destroy());
  context.onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://${host}:${server.address().port}`, seen };
}

/** Alice is a member, and of the private addresses only 127.0.0.1 is allowed. */
export function open(context, config = {}, options: StageOptions = {}): Promise<Stage> {
  context.skip(!findChromium(), NO_CHROMIUM);
  const usual = { web: { allowRanges: ["127.0.0.1/32"] } };
  return startStage(context, {
    ...options,
    config: ({ alice }) => ({ ...usual, access: { members: { users: [alice.id] } }, ...config }),
  });
}

let requests = 0;

/**
 * Has the agent take steps in one request, and answers its cards. `on` in a step names an element, and `name` another
 * tool. Gives what the agent read after each step.
 */
export async function browse(stage: Stage, asked: string, steps, options = {}) {
  const { answer = "Allow for this request", as = stage.discord.owner, channel = stage.entry, beforeAnswer } = options;
  const [results, cards, done] = [[], [], `Browsed ${++requests}.`];
  let taken = 0;
  stage.agent = ({ toolResult, text, body }) => {
    if (taken > results.length) results.push(/^Held for/.test(toolResult ?? "Held for") ? text : toolResult);
    if (taken >= steps.length) return done;
    const { on, name = "browser", ...args } = steps[taken++];
    const refs = JSON.stringify(body.messages).matchAll(new RegExp(`${on}(?:(?!\\\\n).)*?ref=(\\w+)`, "g"));
    return { toolCalls: [{ name, args: on ? { ...args, ref: [...refs].at(-1)?.[1] } : args }] };
  };
  as.say(channel, asked);
  for (;;) {
    const isNew = (post) => !cards.includes(post) && post.buttons.flat().some(({ label }) => label === "Deny");
    const post = await stage.until(
      "a card or the end",
      () => stage.posts(channel).find((each) => each.content.includes(done) || isNew(each)),
      100_000,
    );
    if (post.content.includes(done)) return { results, cards, last: results.at(-1) };
    cards.push(post);
    await beforeAnswer?.(post);
    await as.press(post, answer);
  }
}

/** The processes that descend from one, each with its command line. */
export function descendantsOf(pid: number): { pid: number; command: string }[] {
  const rows = [...String(execFileSync("ps", ["-ww", "-eo", "pid,ppid,args"])).matchAll(/^ *(\d+) +(\d+) (.*)/gm)];
  const below = (parent) =>
    rows
      .filter((row) => Number(row[2]) === parent)
      .flatMap(([, id, , command]) => [{ pid: Number(id), command }, ...below(Number(id))]);
  return below(pid);
}

export function areAlive(processes: { pid: number }[]): number[] {
  const alive = String(execFileSync("ps", ["-eo", "pid,stat"]))
    .match(/\d+(?= +[^Z ])/g)
    .map(Number);
  return processes.map(({ pid }) => pid).filter((pid) => alive.includes(pid));
}
