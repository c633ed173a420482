import { mkdir } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { outsideEffects } from "../../core/changes.ts";
import type { Core } from "../../core/core.ts";
import { tag } from "../../core/inbox/envelope.ts";
import { type Attempt, type Turn, wordsOf } from "../../core/records/turn.ts";
import { type Call, type CheckedCall, type TurnTool, turnTool } from "../../core/tool.ts";
import { contentsOfBytes } from "../../lib/contents/contents.ts";
import { explain, Problem } from "../../lib/problem.ts";
import { plain } from "../../lib/text/fence.ts";
import { abridge, fits } from "../../lib/text/words.ts";
import * as events from "../../pi/extensions/events.ts";
import type { Extension, Occasion } from "../../pi/extensions/extension.ts";
import { isDeclarable } from "../../pi/extensions/host.ts";
import type { Section } from "../../pi/run-options.ts";
import type { ImageFile, ToolOutcome } from "../../pi/tools.ts";

/** A call is checked against the tool's JSON Schema before it gets here. */
const anyArguments = z.record(z.string(), z.unknown());
const UNTRUSTED_OUTPUT = /^<rt:output untrusted="true">\n(.*)\n<\/rt:output>$/s;

/** The extensions' part in a turn. */
export class ExtensionHooks {
  readonly #core: Core<"chat">;
  readonly #all: Extension[];
  /** Asked for once a turn, so that a head start and a fallback send the same prompt as the turn itself. */
  readonly #prompts = new WeakMap<Turn["inputs"], Promise<Section[]>>();
  /** What an extension's tool gave besides its text, for `tool_result` hooks. */
  readonly #details = new WeakMap<ToolOutcome, unknown>();

  constructor(core: Core<"chat">, all: Extension[]) {
    this.#core = core;
    this.#all = all;
  }

  tools(): TurnTool[] {
    return this.#all.flatMap((extension) =>
      extension.tools.filter(isDeclarable).map((tool) => this.#offer(extension, tool)),
    );
  }

  /** An extension is written for one user, and may repeat to the next speaker what it has seen. So only the owner's turns ask. */
  async prompt(attempt: Attempt): Promise<Section[]> {
    if (attempt.person.tier !== "owner") return [];
    const sections = this.#prompts.get(attempt.turn.inputs) ?? this.#askForPrompt(attempt);
    this.#prompts.set(attempt.turn.inputs, sections);
    return sections;
  }

  async beforeCall(call: Call, { tool, given }: CheckedCall): Promise<unknown> {
    const event = eventOf(call, tool.name, given);
    for (const extension of this.#handling("tool_call")) await events.emitToolCall(extension, occasionOf(call), event);
    return isDeepStrictEqual(event.input, given) ? given : event.input;
  }

  async filterResult(call: Call, { tool, given }: CheckedCall, outcome: ToolOutcome): Promise<ToolOutcome> {
    const inner = outcome.enveloped ? UNTRUSTED_OUTPUT.exec(outcome.text)?.[1] : undefined;
    // Masked first, since a secret that a hook has reworded would not be known again.
    const before = this.#core.secrets.redact(inner ?? outcome.text);
    let result: events.ToolResult = {
      text: before,
      failed: outcome.failed === true,
      details: this.#details.get(outcome),
    };
    for (const extension of this.#handling("tool_result"))
      result = await events.emitToolResult(extension, occasionOf(call), eventOf(call, tool.name, given), result);
    const { text, failed } = result;
    if (text === before) return { ...outcome, failed };
    // Only the bot writes its tags, so text that an extension has changed keeps none of them.
    return { ...outcome, failed, text: outcome.enveloped ? this.#asUntrusted(text, call) : text };
  }

  #handling(event: string): Extension[] {
    return this.#all.filter(({ runner }) => runner.hasHandlers(event));
  }

  async #askForPrompt(attempt: Attempt): Promise<Section[]> {
    const { config, secrets } = this.#core;
    const words = secrets.redact(wordsOf(attempt.turn));
    const sections: Section[] = [];
    for (const extension of this.#handling("before_agent_start")) {
      // The addition may hold rules, so the turn does not go on without it.
      const text = await events
        .promptAddition(extension, occasionOf(attempt), words, config.workDir)
        .catch((cause: unknown) => {
          throw new Problem(plain(`${explain(cause)}.`), "Correct it, or take it out of the config.", { cause });
        });
      if (text) sections.push({ name: `extension ${this.#all.indexOf(extension) + 1}`, text, private: true });
    }
    return sections;
  }

  #offer(extension: Extension, tool: Extension["tools"][number]): TurnTool {
    const { allow, trusted } = extension.entry;
    const source = `the extension ${extension.name}`;
    return turnTool({
      name: tool.name,
      description: [tool.description, ...(tool.promptGuidelines ?? [])].join("\n"),
      parameters: anyArguments,
      schema: tool.parameters,
      prepare: tool.prepareArguments,
      consequential: true,
      source,
      hold: () => !allow.some((pattern) => fits(tool.name, pattern)) && `${source} runs unconfined on this machine.`,
      effects: outsideEffects(tool.name),
      run: async (args, call) => {
        if (!trusted) call.turn.distrust(source);
        await mkdir(this.#core.config.workDir, { recursive: true });
        const notes: string[] = [];
        const occasion = { ...occasionOf(call), notify: (text: string) => notes.push(`[${text}]`) };
        const result = await events
          .execute(extension, occasion, tool, eventOf(call, tool.name, args))
          .catch((error: unknown) => {
            call.signal.throwIfAborted();
            return { text: `The tool failed: ${explain(error)}`, failed: true, images: [], details: undefined };
          });
        const images = await this.#keep(result.images, call, notes);
        const text = [result.text, ...new Set(notes)].join("\n");
        const said = trusted || !text ? { text } : { text: this.#asUntrusted(text, call), enveloped: true };
        const outcome = { ...said, images, failed: result.failed };
        this.#details.set(outcome, result.details);
        return outcome;
      },
    });
  }

  async #keep(images: Buffer[], { turn, signal }: Call, notes: string[]): Promise<ImageFile[]> {
    const scope = turn.conversation.id;
    const kept: ImageFile[] = [];
    for (const bytes of images) {
      const contents = await contentsOfBytes("image", bytes, { signal, scope }).catch(() => undefined);
      if (contents?.kind === "image") kept.push(await this.#core.attachments.keepImage(scope, "image", contents));
      else notes.push("[An image is not shown, because it cannot be read.]");
    }
    return kept;
  }

  #asUntrusted(text: string, { room }: Call): string {
    return tag("output", { untrusted: "true" }, abridge(this.#core.secrets.redact(text), room));
  }
}

function occasionOf({ turn, choice: { model, effort } }: Attempt): Occasion {
  return { signal: turn.signal, model: model.ref, level: effort === "provider" ? undefined : effort };
}

/** With a copy of the arguments, which an extension may change in place. */
function eventOf({ key }: Call, toolName: string, args: unknown): events.ToolEvent {
  return { toolCallId: key.replace(/\W/g, "_"), toolName, input: structuredClone(args) as events.ToolEvent["input"] };
}
