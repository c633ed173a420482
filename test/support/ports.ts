import { once } from "node:events";
import { createServer } from "node:net";

// Below the ports that the system hands out, which any server or client could take before ours binds it.
// Each of Vitest's workers has a range of its own.
let next = 20_000 + 1000 * Number(process.env.VITEST_POOL_ID ?? 0);

/** A loopback port on which nothing listens, for a program that is yet to start. */
export async function freePort(): Promise<number> {
  const port = next++;
  const server = createServer().listen(port, "127.0.0.1");
  try {
    await once(server, "listening");
  } catch (error) {
    if (error.code === "EADDRINUSE") return freePort();
    throw error;
  }
  await once(server.close(), "close");
  return port;
}
