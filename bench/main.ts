// `npm run bench [-- load scale history year search versions kills takeover console]` prints the figures in docs/performance.md.
import { cpus } from "node:os";
import { pages } from "./console.ts";
import { history } from "./history.ts";
import { kills, load, scale } from "./load.ts";
import { search } from "./search.ts";
import { takeover } from "./takeover.ts";
import { versions } from "./versions.ts";
import { year } from "./year.ts";

const parts = { load, scale, history, year, search, versions, kills, takeover, console: pages };
const wanted = process.argv.slice(2);
const unknown = wanted.filter((name) => !(name in parts));
if (unknown.length > 0)
  throw new Error(`There is no part "${unknown[0]}". Choose from ${Object.keys(parts).join(", ")}.`);

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}`);
for (const [name, measure] of Object.entries(parts)) {
  if (wanted.length > 0 && !wanted.includes(name)) continue;
  console.log(`\n${name}`);
  console.table(await measure());
}
