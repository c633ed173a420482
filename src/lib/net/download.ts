import { Agent, request } from "undici";
import { dispatcherFor } from "../proxy/install.ts";
import { readProxies } from "../proxy/settings.ts";
import { lookupOf, type Route, routeTo } from "./addresses.ts";
import { pinnedTo } from "./pinned.ts";

export interface Limits {
  allowRanges: readonly string[];
  megabytes: number;
  signal: AbortSignal;
}

const MOST_REDIRECTS = 5;

/** A GET in which each redirect is checked as the link is. `route` is the last one's. A failure has no bytes. */
export async function download(link: string, limits: Limits): Promise<{ status: number; bytes: Buffer; route: Route }> {
  const { allowRanges, megabytes, signal } = limits;
  const proxies = readProxies(process.env);
  let url = new URL(link);
  for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    if (!/^https?:$/.test(url.protocol)) throw new Error("The link leads to something that is not a web address.");
    const route = await routeTo(url, allowRanges);
    const dispatcher = !(proxies && route.proxy)
      ? new Agent({ connect: { lookup: lookupOf(route.addresses) } })
      : url.protocol === "https:"
        ? dispatcherFor(route.proxy)
        : pinnedTo(route.addresses, url, proxies);
    try {
      const asked = { dispatcher, signal, headers: { "user-agent": "Mozilla/5.0 (compatible; Roundtable)" } };
      const { statusCode: status, headers, body } = await request(url, asked);
      // Ending the connection fails a body that was not read.
      body.on("error", () => {});
      if (status >= 300 && status < 400 && headers.location) url = new URL(String(headers.location), url);
      else return { status, route, bytes: status === 200 ? await atMost(body, megabytes) : Buffer.alloc(0) };
    } finally {
      await dispatcher.destroy();
    }
  }
  throw new Error(`The link redirects more than ${MOST_REDIRECTS} times.`);
}

async function atMost(body: AsyncIterable<Buffer>, megabytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > megabytes * 2 ** 20) throw new Error(`The download is larger than ${megabytes} MB.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
