import type { Site } from "./site.ts";
import { type Case, demand } from "./timing.ts";

export interface ToolCase extends Pick<Case, "large" | "restart"> {
  /** May first do what the call needs. */
  args?(site: Site): object | Promise<object>;
  /** Fits its result, and no error. */
  gives: RegExp;
  /** The tool, where the case's name is a pattern. */
  tool?: string;
  /** The post that ends the wait, if not the agent's answer. Its text then stands for the result. */
  until?: string;
  after?(site: Site): Promise<unknown>;
}

export function toolCase(
  name: string,
  { args, gives, tool = name.split(",")[0], until, after, ...rest }: ToolCase,
): Case {
  return {
    name,
    ...rest,
    async prepare(site) {
      await site.startAfresh();
      const given = (await args?.(site)) ?? {};
      return async () => {
        // Only a link that a person wrote may be opened.
        const { ms, result, answer } = await site.use(tool, given, { text: `Go on. ${given.url ?? ""}`, until });
        demand(until ? answer.content : result, gives);
        await after?.(site);
        return ms;
      };
    },
  };
}
