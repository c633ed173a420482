// Serves pi-web-access over this thread's standard input and output.
import { flushCompileCache } from "node:module";
import { workerData } from "node:worker_threads";
import { readProxies } from "../../lib/proxy/settings.ts";
import { SECOND } from "../../lib/time.ts";
import { pinLookups } from "./pin-lookups.ts";

pinLookups();
const proxies = readProxies(process.env);
if (proxies) (await import("./through-proxy.ts")).fetchThroughProxy(proxies, workerData.searchOrigin);
// Node would write the cache at a clean exit, which this thread never has.
setInterval(flushCompileCache, SECOND);
// It serves as soon as it is loaded.
await import("pi-web-access/dist/mcp-cli.js");
