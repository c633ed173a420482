import { existsSync, readFileSync } from "node:fs";
import type { Message } from "../../src/testing/index.ts";
import type { Stage } from "./stage.ts";

/** The text of a file in the workspace, or undefined. */
export function inWorkspace(stage: Stage, name: string): string | undefined {
  const path = stage.project.path(`data/work/${name}`);
  return existsSync(path) ? readFileSync(path, "utf8") : undefined;
}

export function put(stage: Stage, name: string, content = ""): void {
  stage.project.write(`data/work/${name}`, content);
}

export function appeared(stage: Stage, name: string): Promise<unknown> {
  return stage.until(`the file ${name}`, () => inWorkspace(stage, name) !== undefined);
}

/** A line of shell that waits until the test has put the file there. */
export const waitFor = (name: string) => `while [ ! -e ${name} ]; do sleep 0.05; done`;

export const withButton = (label: string) => (post: Message) =>
  post.buttons.flat().some((each) => each.label === label);
