import * as fs from "node:fs";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { idOf } from "../../../src/lib/versions/change.ts";
import { Copies, statsOf } from "../../../src/lib/versions/copies.ts";
import { Recorder } from "../../../src/lib/versions/recorder.ts";
import { picture, setUp } from "./set-up.ts";

const path = fc.constantFrom("a", "b", "c", "a/x", "b/x");
const act = fc.record({ what: fc.constantFrom("write", "write", "append", "move", "move", "remove"), path, to: path });
const acts = fc.array(act, { minLength: 1, maxLength: 4 });
/** A file is renamed, someone uses its old name, and the turn is undone. Chance alone seldom gets there. */
const rotation = fc.tuple(fc.constantFrom("real", "virtual"), path, path).map(([kind, path, to]) => [
  { kind, acts: [{ what: "move", path, to }], killed: null },
  { kind: "hand", acts: [{ what: "write", path, to }] },
  { kind: "undo", back: 0 },
]);
const event = fc.oneof(
  fc.record({ kind: fc.constant("hand"), acts: fc.tuple(act) }),
  fc.record({ kind: fc.constantFrom("real", "virtual"), acts, killed: fc.option(acts, { freq: 2 }) }),
  fc.record({ kind: fc.constant("undo"), back: fc.nat(2), uncertain: fc.boolean(), cutAt: fc.option(fc.nat(7)) }),
  fc.record({ kind: fc.constantFrom("undo", "redo"), back: fc.nat(1) }),
);
const history = fc
  .array(fc.oneof({ arbitrary: fc.tuple(event), weight: 7 }, rotation), { minLength: 6, maxLength: 12 })
  .map((parts) => parts.flat());

afterEach(() => vi.restoreAllMocks());

/** From one note on, nothing more happens. That note is written if `cutAt` is odd. */
function cuttingOff(cutAt: number, work: () => void) {
  const { append } = Copies.prototype;
  let moment = 0;
  const spy = vi.spyOn(Copies.prototype, "append").mockImplementation(function (this: Copies, log, notes) {
    const isOwn = log.endsWith("-undone");
    if (isOwn && moment++ >= cutAt) throw new Error("killed");
    append.call(this, log, notes);
    if (isOwn && moment++ >= cutAt) throw new Error("killed");
  });
  work();
  spy.mockRestore();
}

test("through writes, renames, hand edits, kills, undo and redo, no content is ever beyond recovery", async () => {
  let undosThatChanged = 0;
  await fc.assert(
    fc.property(history, (events) => {
      const world = setUp();
      const { root, dir, copies } = world;
      /** Every text is written once, so it has one author. */
      const authors = new Map<string, string>();
      const files = () => Object.fromEntries(Object.entries(picture(root)).filter(([, [, text]]) => text !== false));
      const present = () => new Set(Object.values(files()).map(([, text]) => text as string));
      const kept = () =>
        fs
          .readdirSync(join(dir, "logs"))
          .flatMap((log) => copies.changesOf(log))
          .flatMap(({ before }) => copies.read(idOf(before) ?? "none")?.toString() ?? []);

      const apply = (author: string, { what, ...names }, recorder?: Recorder) => {
        const [at, to] = [join(root, names.path), join(root, names.to)];
        const target = what === "move" ? to : at;
        if (statsOf(dirname(target))?.isFile()) return;
        try {
          if (what === "move") fs.statSync(at);
          using _ = what === "move" ? recorder?.willMove(at, to) : recorder?.willDestroy(at);
          if (what === "remove") return fs.rmSync(at, { recursive: true });
          fs.mkdirSync(dirname(target), { recursive: true });
          if (what === "move") return fs.renameSync(at, to);
          // Each has a size of its own, since two writes may fall within one tick of the disk's clock.
          fs.writeFileSync(at, `${"x".repeat(authors.size)}${author}\n`, { flag: what === "append" ? "a" : "w" });
          authors.set(fs.readFileSync(at, "utf8"), author);
        } catch {
          // Many random paths do not fit what is there.
        }
      };
      const keepingAll = (work: () => void) => {
        const before = present();
        work();
        const after = new Set([...present(), ...kept()]);
        expect([...before].filter((text) => !after.has(text))).toEqual([]);
      };

      for (const name of ["a", "b/x"]) apply("hand", { what: "write", path: name, to: name });
      const logs = { undo: [] as string[], redo: [] as string[] };
      for (const [index, event] of events.entries()) {
        const log = `t${index}`;
        if (event.kind === "hand") apply("hand", event.acts[0]);
        else if ("acts" in event) {
          keepingAll(() => {
            const recorder = event.kind === "virtual" ? new Recorder(copies, log, false) : undefined;
            if (!recorder) world.tracker.begin({ id: log, log });
            for (const each of event.acts) apply(log, each, recorder);
            if (event.killed) world.restart();
            else if (recorder) recorder.end();
            else world.tracker.end(log);
            world.tracker.saveSnapshot();
            if (event.killed && !recorder) {
              // The hand may destroy what it likes, so here it only makes a file.
              apply("hand", { what: "write", path: `new${index}`, to: "a" });
              world.tracker.catchUp();
            }
          });
          if (event.kind === "virtual") for (const each of event.killed ?? []) apply("hand", each);
          logs.undo.push(log);
        } else {
          const target = logs[event.kind].at(-1 - event.back);
          if (!target) continue;
          const { uncertain = false, cutAt = null } = event as { uncertain?: boolean; cutAt?: number };
          const [before, texts] = [files(), present()];
          const restore = (from: string, into: string) => world.tracker.restore(from, { into, uncertain });
          if (cutAt !== null) {
            keepingAll(() => cuttingOff(cutAt, () => restore(target, `${log}-undone`)));
            world.restart();
          }
          keepingAll(() => expect(restore(target, `${log}-undone`).failed).toEqual([]));
          const after = files();
          const gone = [...texts].filter((text) => !present().has(text));
          if (event.kind === "undo" && !uncertain)
            expect(gone.filter((text) => authors.get(text) !== target)).toEqual([]);
          if (JSON.stringify(after) !== JSON.stringify(before)) undosThatChanged++;

          // Reversed at once, it gives back every file, and so does the reversal's own.
          restore(`${log}-undone`, `${log}-back`);
          expect(files()).toEqual(before);
          restore(`${log}-back`, `${log}-again`);
          expect(files()).toEqual(after);
          logs.redo.push(`${log}-again`);
        }
      }
    }),
    { seed: 24, numRuns: 100 },
  );
  expect(undosThatChanged).toBeGreaterThan(30);
});
