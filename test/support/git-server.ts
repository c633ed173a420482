import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { buffer, text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { listenOnLoopback } from "../../src/testing/common/loopback.ts";

export const TOKEN = "ghp_loopback0123456789abcdef";

/** Serves the repositories in `root` over HTTP on loopback, to those who know `login` ("user:password"). */
export async function startGitServer(root, login, address = "127.0.0.1", onFinished = onTestFinished) {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push(request.url);
    if (request.headers.authorization !== `Basic ${btoa(login)}`) {
      response.writeHead(401, { "WWW-Authenticate": 'Basic realm="git"' }).end();
      return;
    }
    const [path, query = ""] = request.url.split("?");
    const env = {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: root,
      GIT_HTTP_EXPORT_ALL: "1",
      REMOTE_USER: "agent",
      REQUEST_METHOD: request.method,
      PATH_INFO: path,
      QUERY_STRING: query,
      CONTENT_TYPE: request.headers["content-type"],
      HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
      GIT_PROTOCOL: request.headers["git-protocol"],
    };
    const backend = spawn("git", ["http-backend"], { env });
    request.pipe(backend.stdin.on("error", () => {}));
    const answer = await buffer(backend.stdout);
    const bodyStart = answer.indexOf("\r\n\r\n") + 4;
    const lines = answer.subarray(0, bodyStart).toString().trim().split("\r\n");
    const { Status = "200", ...headers } = Object.fromEntries(lines.map((line) => line.split(": ")));
    response.writeHead(Number.parseInt(Status, 10), headers);
    response.end(answer.subarray(bodyStart));
  });
  await once(server.listen(0, address), "listening");
  onFinished(() => void server.close());
  return { host: `${address}:${server.address().port}`, requests };
}

export function git(cwd, ...args) {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  return execFileSync("git", [...identity, ...args], { cwd, encoding: "utf8", stdio: "pipe" }).trim();
}

/** GitHub's pull requests for acme/app. `intercept` may give a [status, body] in place of the answer, once that is made. */
export async function startGitHub(token = TOKEN, onFinished = onTestFinished) {
  const { server, origin, close } = await listenOnLoopback();
  onFinished(close);
  const github = { apiUrl: `${origin}/api/v3`, pulls: [], requests: [], intercept: (_method) => undefined };
  const invalid = (message) => [422, { message: "Validation Failed", errors: [{ code: "custom", message }] }];

  function answer({ method, headers }, { pathname, searchParams }, body) {
    if (headers.authorization !== `Bearer ${token}`) return [401, { message: "Bad credentials" }];
    const route = /^\/api\/v3\/repos\/acme\/app\/pulls(?:\/(\d+))?$/.exec(pathname);
    if (!route) return [404, { message: "Not Found" }];
    const find = (state, label) => github.pulls.filter((pull) => pull.state === state && pull.head.label === label);
    if (method === "GET") return [200, find(searchParams.get("state"), searchParams.get("head"))];
    if (method === "PATCH") return [200, Object.assign(github.pulls[route[1] - 1], body)];
    if (!body.head || !body.base || !body.title) return invalid("A field is missing");
    const head = { ref: body.head, label: `acme:${body.head}` };
    if (find("open", head.label).length > 0) return invalid(`A pull request already exists for ${head.label}.`);
    const number = github.pulls.length + 1;
    const html_url = `${origin}/acme/app/pull/${number}`;
    github.pulls.push({ ...body, number, html_url, state: "open", head, base: { ref: body.base } });
    return [201, github.pulls.at(-1)];
  }

  server.on("request", async (request, response) => {
    const sent = JSON.parse((await text(request)) || "null");
    github.requests.push({ method: request.method, url: request.url, body: sent });
    const usual = answer(request, new URL(request.url, origin), sent);
    const [status, body, headers] = github.intercept(request.method) ?? usual;
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
  });
  return github;
}

/** The repository acme/app on a server that needs `TOKEN`, with its pull requests. `entry` is for `repositories`. */
export async function startRemote(files = { "notes.txt": "Start at nine\n" }, onFinished = onTestFinished) {
  const root = realpathSync(mkdtempSync("/var/tmp/roundtable-remote-"));
  onFinished(() => rmSync(root, { recursive: true, force: true }));
  const [bare, seed] = [join(root, "acme/app.git"), join(root, "seed")];
  git(root, "init", "--bare", "-b", "main", bare);
  git(root, "init", "-b", "main", seed);

  /** Someone else's commit, on the branch or else from main. A file that is null is deleted. */
  function commit(changed, branch = "main") {
    const from = [branch, "main"].find((name) => git(bare, "branch", "--list", name));
    if (from) {
      git(seed, "fetch", bare, from);
      git(seed, "reset", "--hard", "FETCH_HEAD");
    }
    for (const [path, content] of Object.entries(changed)) {
      mkdirSync(dirname(join(seed, path)), { recursive: true });
      if (content === null) rmSync(join(seed, path));
      else writeFileSync(join(seed, path), content);
    }
    git(seed, "add", "--all", "--force");
    git(seed, "commit", "-qm", `Change ${Object.keys(changed)[0]}`);
    git(seed, "push", bare, `HEAD:refs/heads/${branch}`);
    return git(seed, "rev-parse", "HEAD");
  }

  commit(files);
  const server = await startGitServer(root, `x-access-token:${TOKEN}`, undefined, onFinished);
  const github = await startGitHub(TOKEN, onFinished);
  const entry = { url: `http://${server.host}/acme/app.git`, token: TOKEN, apiUrl: github.apiUrl };
  const branches = () => git(bare, "for-each-ref", "--format=%(refname:short)", "refs/heads").split("\n");
  return { entry, bare, seed, github, commit, branches, requests: server.requests };
}
