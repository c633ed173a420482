// Serves pi-web-access over this thread's standard input and output.
import { workerData } from "node:worker_threads";
import { readProxies } from "../../lib/proxy/settings.ts";
import { pinLookups } from "./pin-lookups.ts";

pinLookups();
const proxies = readProxies(process.env);
if (proxies) (await import("./through-proxy.ts")).fetchThroughProxy(proxies, workerData.searchOrigin);
// It serves as soon as it is loaded.
await import("pi-web-access/dist/mcp-cli.js");
