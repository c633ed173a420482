import type { Flags } from "./flags.ts";
import type { Project } from "./project.ts";

/** Where the models come from. */
export interface Source {
  provider: string;
  /** The ids at a person's own endpoint. Under a built-in provider's name, Pi knows others that it does not serve. */
  served?: string[];
}

/** What every step of the wizard works with. A step asks only for what neither a flag nor the project answers. */
export interface Setup {
  project: Project;
  flags: Flags;
  /** Whether questions may be asked. If not, a step takes its own suggestion or leaves a blank to fill in. */
  attended: boolean;
}
