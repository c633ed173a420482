import { once } from "node:events";
import type { Server } from "node:net";
import type { Config } from "../../config/schema.ts";
import { explain, Problem } from "../../lib/problem.ts";

/** Resolves to where the server listens. */
export async function listen(server: Server, { port, host = "127.0.0.1" }: Config["http"]): Promise<Config["http"]> {
  await once(server.listen(port, host), "listening").catch((cause: unknown) => {
    throw new Problem(
      `config http.port: cannot listen on ${host}:${port}: ${explain(cause)}.`,
      "Give each process a free port of its own, and check that http.host is an address of this machine.",
      { cause },
    );
  });
  return { host, port };
}
