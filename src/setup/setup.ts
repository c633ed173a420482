import type { Flags } from "./flags.ts";
import type { Project } from "./project.ts";

/** What every step of the walk works with. A step asks only for what neither a flag nor the project answers. */
export interface Setup {
  project: Project;
  flags: Flags;
  /** Whether questions may be asked. If not, a step takes its own suggestion or leaves a blank to fill in. */
  attended: boolean;
}
