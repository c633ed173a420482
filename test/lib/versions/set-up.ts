import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { onTestFinished } from "vitest";
import type { Leftovers } from "../../../src/lib/versions/change.ts";
import { Copies, walk } from "../../../src/lib/versions/copies.ts";
import { Tracker } from "../../../src/lib/versions/tracker.ts";

export function setUp() {
  const top = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "roundtable-versions-")));
  onTestFinished(() => fs.rmSync(top, { recursive: true, force: true }));
  const [dir, root] = [join(top, "versions"), join(top, "work")];
  fs.mkdirSync(root);
  const world = {
    ...{ top, dir, root },
    copies: new Copies(dir),
    tracker: new Tracker({ dir, root }),
    sh: (script: string) => execFileSync("sh", ["-c", script], { cwd: root, encoding: "utf8", stdio: "pipe" }),
    /** A real command that runs by itself. */
    turn(log: string, work: () => unknown) {
      world.tracker.begin({ id: log, log });
      work();
      world.tracker.end(log);
      world.tracker.saveSnapshot();
    },
    /** Gives only the reasons that apply, with short paths. Its own log is `<log>-undone`. */
    undo(log: string, uncertain = false): Partial<Leftovers> {
      const left = Object.entries(world.tracker.restore(log, { into: `${log}-undone`, uncertain }));
      const named = left.filter(([, paths]) => paths.length > 0);
      return Object.fromEntries(named.map(([why, paths]) => [why, paths.map((path) => relative(root, path)).sort()]));
    },
    /** As after a kill: what was in memory is gone, and so is the process that the marks name. */
    restart() {
      for (const name of fs.readdirSync(join(dir, "open"))) fs.writeFileSync(join(dir, "open", name), markOfTheDead());
      world.tracker = new Tracker({ dir, root });
    },
  };
  const markOfTheDead = () => {
    const [name] = fs.readdirSync(join(dir, "open")).filter((each) => !each.startsWith("+"));
    return fs.readFileSync(join(dir, "open", name), "utf8").replace(/^\d+/, String(2 ** 30));
  };
  return world;
}

export function picture(root: string) {
  const seen: Record<string, [mode: number, content: string | false]> = {};
  walk(root, (path, stats) => {
    const content = stats.isFile() ? fs.readFileSync(path, "utf8") : stats.isSymbolicLink() && fs.readlinkSync(path);
    seen[path] = [stats.mode, content];
  });
  return seen;
}
