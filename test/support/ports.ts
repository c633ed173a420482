import { once } from "node:events";
import { createServer } from "node:net";

// Below the ports that the system hands out, which any server or client could take before ours binds it.
// Each process has a range of its own, as have those of another run that started at about the same time.
const RANGE = 100;
const FIRST = 10_000 + RANGE * (process.pid % 200);
let taken = 0;

/** A loopback port on which nothing listens, for a program that is yet to start. */
export async function freePort(): Promise<number> {
  const port = FIRST + (taken++ % RANGE);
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
