import { type Loopback, listenOnLoopback } from "../../testing/common/loopback.ts";

const PAGE = "Spring tides come a day or two after the new and the full moon. Their low water uncovers the most shore.";

/** A search server in SearXNG's format whose every search finds its one page, /tides. */
export async function startSearch(): Promise<Loopback> {
  const loopback = await listenOnLoopback();
  const results = [{ url: `${loopback.origin}/tides`, title: "Tides", content: "When the shore lies bare." }];
  loopback.server.on("request", ({ url }, response) => {
    if (url?.startsWith("/search")) {
      response.setHeader("content-type", "application/json").end(JSON.stringify({ results }));
    } else {
      const html = `<!doctype html><html><head><title>Tides</title></head><body><article><p>${PAGE}</p></article></body></html>`;
      response.setHeader("content-type", "text/html").end(html);
    }
  });
  return loopback;
}
