import type { IncomingHttpHeaders, RequestListener } from "node:http";
import { listenOnLoopback } from "../../src/testing/common/loopback.ts";

export interface Hit {
  url: string;
  title: string;
  content: string;
}

/** A SearXNG-shaped server and pages to read, on loopback. Reading a page needs `allowRanges` in the config. */
export interface LoopbackWeb {
  /** Goes in `web.searxngUrl`. */
  origin: string;
  allowRanges: string[];
  /** Every request so far, searches included. */
  requests: { url: URL; headers: IncomingHttpHeaders }[];
  queries(): string[];
  /** What every search finds. At first, the page /tides, which says that spring tides follow the new moon. */
  hits: Hit[];
  /** Serves an HTML article, and gives its URL. */
  page(path: string, title: string, text: string): string;
  /** Serves anything else, or replaces /search, and gives the URL. */
  route(path: string, respond: RequestListener): string;
  close(): Promise<void>;
}

export async function startWeb(): Promise<LoopbackWeb> {
  const { server, origin, close } = await listenOnLoopback();
  const routes = new Map<string, RequestListener>();
  const web: LoopbackWeb = {
    origin,
    allowRanges: ["127.0.0.1/32"],
    requests: [],
    queries: () => web.requests.flatMap(({ url }) => (url.pathname === "/search" ? url.searchParams.getAll("q") : [])),
    hits: [],
    page(path, title, text) {
      const html = `<!doctype html><html><head><title>${title}</title></head><body><article><p>${text}</p></article></body></html>`;
      return web.route(path, (_, response) => response.setHeader("content-type", "text/html; charset=utf-8").end(html));
    },
    route(path, respond) {
      routes.set(path, respond);
      return origin + path;
    },
    close,
  };

  web.route("/search", (_, response) => {
    response.setHeader("content-type", "application/json").end(JSON.stringify({ results: web.hits }));
  });
  const tides = web.page("/tides", "Tides", "Spring tides follow the new moon and the full moon, by a day or two.");
  web.hits.push({ url: tides, title: "Tides", content: "Spring tides follow the new moon." });

  server.on("request", (request, response) => {
    const url = new URL(request.url ?? "/", origin);
    web.requests.push({ url, headers: request.headers });
    const respond = routes.get(url.pathname);
    if (respond) respond(request, response);
    else response.writeHead(404).end();
  });
  return web;
}

/** A one-page PDF that says `text`, which must be ASCII without brackets or backslashes. */
export function pdfSaying(text: string): Buffer {
  const drawing = `BT /F1 12 Tf 20 100 Td (${text}) Tj ET`;
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
    "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 200] /Contents 4 0 R /Resources << /Font << /F1 5 0 R >> >> >>",
    `<< /Length ${drawing.length} >>\nstream\n${drawing}\nendstream`,
    "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
  ];
  const body = objects.map((object, index) => `${index + 1} 0 obj\n${object}\nendobj\n`).join("");
  return Buffer.from(`%PDF-1.4\n${body}trailer\n<< /Root 1 0 R >>\n%%EOF\n`);
}
