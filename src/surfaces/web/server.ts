import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { compress } from "hono/compress";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { HTTPException } from "hono/http-exception";
import { streamSSE } from "hono/streaming";
import { z } from "zod";
import { explain, Problem } from "../../lib/problem.ts";
import { SECOND } from "../../lib/time.ts";
import { type Address, isOwnHost, originOf } from "./address.ts";
import { apiRoutes } from "./api/routes.ts";
import type { Parts } from "./api/viewer.ts";
import { changeFeed } from "./change-feed.ts";
import { APP, POLICY, SIGN_IN } from "./html.ts";
import { SESSION_LIFE, SignIn } from "./sign-in.ts";

const HEADERS = {
  "content-security-policy": POLICY,
  "x-content-type-options": "nosniff",
  "referrer-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "cache-control": "no-store",
};
const ASSETS = { "app.js": "text/javascript", "app.css": "text/css" };
/** Keeps a quiet stream open through proxies, and brings in what the change feed cannot see, such as a new file. */
const REFRESH_EVERY = 20 * SECOND;

export async function serveConsole(parts: Parts, wanted: Address): Promise<{ link(): string; close(): void }> {
  const server = createServer();
  await once(server.listen(wanted.port, wanted.host), "listening").catch((cause: unknown) => {
    throw new Problem(`it cannot listen there: ${explain(cause)}.`, "Choose another --port or --host.", { cause });
  });
  const address = { ...wanted, port: (server.address() as AddressInfo).port };
  const signIn = new SignIn(parts.core.store, parts.core.clock);
  server.on("request", getRequestListener(site(parts, address, signIn).fetch, { overrideGlobalObjects: false }));
  return {
    link: () => `${originOf(address)}/sign-in?token=${signIn.newLink()}`,
    close: () => server.close().closeAllConnections(),
  };
}

function site(parts: Parts, address: Address, signIn: SignIn): Hono {
  const { secrets, log, timers } = parts.core;
  const onChange = changeFeed(parts.core);
  // Browsers share a host's cookies among its ports.
  const cookie = `roundtable-${address.port}`;
  const app = new Hono();

  app.use(async (c, next) => {
    for (const [name, value] of Object.entries(HEADERS)) c.header(name, value);
    const { host, origin } = c.req.header();
    if (!isOwnHost(address, host)) return c.text("The console is not served under this name. See its --url.", 403);
    const isOwnOrigin = origin !== undefined && [`http://${host}`, address.url?.origin].includes(origin);
    const isPlainRead = origin === undefined && ["GET", "HEAD"].includes(c.req.method);
    return isOwnOrigin || isPlainRead ? next() : c.text("The console takes requests from its own pages only.", 403);
  });
  app.get("/sign-in", async (c) => {
    const session = c.req.method === "GET" && (await signIn.redeem(c.req.query("token") ?? ""));
    const secure = address.url?.protocol === "https:";
    if (session)
      setCookie(c, cookie, session, { httpOnly: true, sameSite: "Lax", secure, maxAge: SESSION_LIFE / SECOND });
    return c.redirect("/", 303);
  });
  app.use(async (c, next) => ((await signIn.admits(getCookie(c, cookie))) ? next() : c.html(SIGN_IN, 401)));

  app.post("/api/sign-out", async (c) => {
    await signIn.end(deleteCookie(c, cookie));
    return c.json({});
  });
  app.get("/api/events", (c) =>
    streamSSE(c, async (stream) => {
      const tell = (): void => void stream.writeSSE({ data: "changed", retry: SECOND });
      const cancels = [onChange(tell), timers.every(REFRESH_EVERY, tell)];
      tell();
      await new Promise<void>((resolve) => stream.onAbort(resolve));
      for (const cancel of cancels) cancel();
    }),
  );
  app.use(compress());
  for (const [name, type] of Object.entries(ASSETS)) {
    // In the bundle, this file is directly in dist/.
    const path = new URL(`./console/${name}`, import.meta.url);
    app.get(`/assets/${name}`, async (c) =>
      c.body(await readFile(path, "utf8"), 200, { "content-type": `${type}; charset=utf-8` }),
    );
  }
  app.route("/api", apiRoutes(parts));
  app.all("/api/*", (c) => c.json({ error: "There is nothing at this address." }, 404));
  app.get("*", (c) => c.html(APP));
  app.onError((error, c) => {
    log.debug({ err: error }, "a console request failed");
    const reason =
      error instanceof z.ZodError
        ? error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`).join("\n")
        : explain(error);
    return c.json({ error: secrets.redact(reason) }, error instanceof HTTPException ? error.status : 400);
  });
  return app;
}
