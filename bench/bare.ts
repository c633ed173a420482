import { setTimeout as sleep } from "node:timers/promises";
import { median, residentMb, rounded } from "./measure.ts";
import { type Rival, withRivals } from "./rivals.ts";

const RUNS = 3;
const STARTS = 5;
const TURNS = 20;
const GAP_MS = 250;

/** Roundtable beside a bare bot, with a model that answers at once. Each figure is the median of three runs. */
export async function bare() {
  const runs = [];
  while (runs.length < RUNS)
    runs.push(await withRivals({}, async (...rivals) => [await run(rivals[0]), await run(rivals[1])]));
  const rows = Object.keys(runs[0][0]).map((figure) => [
    figure,
    {
      "bare bot": rounded(median(runs.map(([theirs]) => theirs[figure])), 1),
      Roundtable: rounded(median(runs.map(([, ours]) => ours[figure])), 1),
      ratio: rounded(median(runs.map(([theirs, ours]) => ours[figure] / theirs[figure])), 2),
    },
  ]);
  return Object.fromEntries(rows);
}

async function run(rival: Rival) {
  const { model } = rival.stage;
  model.recording = true;
  // The first start fills the caches.
  await rival.start();
  model.recording = false;
  const [starts, turns] = [[], []];
  while (starts.length < STARTS) {
    await sleep(GAP_MS);
    await rival.stop();
    starts.push(await rival.start());
  }
  while (turns.length < TURNS) turns.push(await sleep(GAP_MS).then(() => rival.ask()));
  await sleep(2000);
  const memory = residentMb(rival.pid);
  await rival.stop();
  return {
    "start to first reply, ms": median(starts),
    "resident memory, MB": memory,
    "a turn, ms": median(turns),
    "first request, bytes": Buffer.byteLength(JSON.stringify(rival.stage.requests("agent")[0].body)),
  };
}
