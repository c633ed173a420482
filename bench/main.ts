// `npm run bench [-- bare waits projects load scale guests history year search knowledge versions kills takeover features]` prints the figures in docs/performance.md.
// What follows `features` narrows it to some groups or cases.
import { cpus } from "node:os";
import { bare } from "./bare.ts";
import { features } from "./features/main.ts";
import { guests } from "./guests.ts";
import { history } from "./history.ts";
import { knowledge } from "./knowledge.ts";
import { kills, load, scale } from "./load.ts";
import { projects } from "./projects.ts";
import { search } from "./search.ts";
import { takeover } from "./takeover.ts";
import { versions } from "./versions.ts";
import { waits } from "./waits.ts";
import { year } from "./year.ts";

const args = process.argv.slice(2);
const wanted = args.slice(0, args.indexOf("features") + 1 || args.length);
const parts = {
  bare,
  waits,
  projects,
  load,
  scale,
  guests,
  history,
  year,
  search,
  knowledge,
  versions,
  kills,
  takeover,
  features: () => features(...args.slice(wanted.length)),
};
const unknown = wanted.filter((name) => !(name in parts));
if (unknown.length > 0)
  throw new Error(`There is no part "${unknown[0]}". Choose from ${Object.keys(parts).join(", ")}.`);

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}`);
for (const [name, measure] of Object.entries(parts)) {
  if (wanted.length > 0 && !wanted.includes(name)) continue;
  console.log(`\n${name}`);
  console.table(await measure());
}
