import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";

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
    };
    const backend = spawn("git", ["http-backend"], { env });
    request.pipe(backend.stdin);
    const answer = await buffer(backend.stdout);
    const bodyStart = answer.indexOf("\r\n\r\n") + 4;
    const headers = answer.subarray(0, bodyStart).toString().trim().split("\r\n");
    response.writeHead(200, Object.fromEntries(headers.map((line) => line.split(": "))));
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
