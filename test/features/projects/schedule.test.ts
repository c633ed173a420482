import * as fc from "fast-check";
import { expect, test } from "vitest";
import { faultsIn, slugOf } from "../../../src/features/projects/plan.ts";
import { ONE_MESSAGE, statusOf } from "../../../src/features/projects/posts.ts";
import { hasEnded, nextUp } from "../../../src/features/projects/schedule.ts";
import { isBranchName } from "../../../src/lib/git/address.ts";

const SEED = { seed: 2027, numRuns: 200 };
const STATES = ["waiting", "working", "checking", "review", "merging", "done", "blocked", "cancelled"];

/** Each task comes after some of the earlier ones, so there is no cycle. */
const graphs = fc
  .array(fc.record({ picks: fc.array(fc.nat(), { maxLength: 3 }), state: fc.constantFrom(...STATES), isBusy: fc.boolean() }), { minLength: 1, maxLength: 50 })
  .map((nodes) =>
    nodes.map(({ picks, ...rest }, index) => ({
      ...{ ...rest, id: `t${index}`, conversation: `c${index}`, agent: "ada", title: "" },
      after: index === 0 ? [] : picks.map((pick) => `t${pick % index}`),
    })),
  );

test("a plan without a cycle is accepted in any order, and one edge back is refused", () => {
  const property = fc.property(graphs, (tasks) => {
    expect(faultsIn(tasks.toReversed())).toEqual([]);
    const later = tasks.findLast(({ after }) => after.length > 0);
    tasks.find(({ id }) => id === later?.after[0])?.after.push(later.id);
    expect(faultsIn(tasks).join().includes("cycle")).toBe(later !== undefined);
  });
  fc.assert(property, SEED);
});

test("no task starts twice, before its dependencies, past the limit or beside another merge", () => {
  const property = fc.property(graphs, fc.integer({ min: 1, max: 8 }), (tasks, atOnce) => {
    const busy = new Set(tasks.filter(({ isBusy }) => isBusy).map(({ conversation }) => conversation));
    const started = nextUp([{ tasks }], { busy, asking: new Set() }, atOnce);
    expect(started.length).toBeLessThanOrEqual(Math.max(0, atOnce - busy.size));
    for (const { state, isBusy, after } of started) {
      expect([isBusy, ["done", "blocked", "cancelled"].includes(state)]).toEqual([false, false]);
      if (state === "waiting") expect(tasks.filter(({ id, state }) => after.includes(id) && state !== "done")).toEqual([]);
      if (state === "merging") expect(tasks.filter((each) => each.state === state && (each.isBusy || started.includes(each)))).toHaveLength(1);
    }
  });
  fc.assert(property, SEED);
});

test("whichever tasks get blocked, a project ends, and exactly when nothing more can start", () => {
  const property = fc.property(graphs, fc.integer({ min: 1, max: 8 }), (graph, atOnce) => {
    const project = { tasks: graph.map((task) => ({ ...task, state: "waiting" })) };
    for (let started = [{}]; started.length > 0; ) {
      started = nextUp([project], { busy: new Set(), asking: new Set() }, atOnce);
      expect(hasEnded(project)).toBe(started.length === 0);
      for (const task of started) task.state = task.isBusy ? "blocked" : "done";
    }
  });
  fc.assert(property, SEED);
});

test("the status is one message that ends with the cost, whatever the titles", () => {
  const title = fc.string({ unit: fc.constantFrom(..."*_`@a é😀"), maxLength: 50 });
  const property = fc.property(graphs, title, (graph, words) => {
    const tasks = graph.map((task) => ({ ...task, title: words, id: `${task.id}${"_".repeat(37)}` }));
    const text = statusOf({ title: words, name: "regatta", tasks }, "$1.00 of $5.00", new Set());
    expect(text.length).toBeLessThanOrEqual(ONE_MESSAGE);
    expect(text).toMatch(/\$1\.00 of \$5\.00 · regatta$/);
  });
  fc.assert(property, SEED);
});

test("any title makes a name that is safe in a path and in a branch", () => {
  const property = fc.property(fc.string({ unit: "binary", maxLength: 100 }), (title) => {
    const name = slugOf(title, "project");
    expect(name).toMatch(/^[a-z\d][a-z\d-]{0,39}$/);
    expect(isBranchName(`roundtable/${name}`)).toBe(true);
  });
  fc.assert(property, SEED);
});
