import { createInterface } from "node:readline";
import { z } from "zod";
import { explain, Problem } from "../../lib/problem.ts";
import type { AuthEvent, AuthInteraction, AuthPrompt } from "../../pi/sign-in.ts";
import { askSecret, askText, choose, hasTerminal, log, showLink } from "./prompts.ts";

type Menu = Extract<AuthPrompt, { type: "select" }>;

/** Puts the questions of Pi's sign-in to the person. */
export function openDialogue(): AuthInteraction {
  return { prompt: hasTerminal() ? askOnTerminal : askByLine(), notify };
}

function askOnTerminal(question: AuthPrompt): Promise<string> {
  const { message, signal } = question;
  if (question.type === "text") return askText(message, z.string(), "", signal);
  if (question.type !== "select") return askSecret(message, z.string(), signal);
  const options = question.options.map(({ id, label, description }) => ({ value: id, label, hint: description }));
  return choose(message, options, signal);
}

/** Without a terminal, as in a pipe: each answer is a line of standard input. */
function askByLine(): AuthInteraction["prompt"] {
  // With only the output piped, a key is still typed at a terminal. Readline, given no output, stops its echo.
  const input = createInterface({ input: process.stdin, terminal: process.stdin.isTTY });
  input.on("SIGINT", () => process.kill(process.pid, "SIGINT"));
  const lines = input[Symbol.asyncIterator]();
  return async (question) => {
    const menu = question.type === "select" ? question.options.map(({ label }, index) => `${index + 1}. ${label}`) : [];
    log.step([question.message, ...menu].join("\n"));
    const { value, done } = await lines.next();
    if (done) {
      throw new Problem(
        "the input ended before the sign-in did.",
        "Run it on a terminal (ssh -t, docker run -it), or pipe in one answer a line.",
      );
    }
    const answer = value.trim();
    // Pi would store an empty key, in place of any login that the provider had.
    if (!answer && question.type === "secret") throw new Problem("the key is empty.", "Put it on a line of the input.");
    return question.type === "select" ? optionNamed(question, answer) : answer;
  };
}

/** Pi writes a stack trace into the message of some errors. */
export function whySignInFailed(error: unknown): string {
  return explain(error).replace(/(; stack=|\n).*/s, "");
}

function optionNamed({ options }: Menu, answer: string): string {
  const option = options.find(({ id }) => id === answer) ?? options[Number(answer || 1) - 1];
  if (option) return option.id;
  throw new Problem("that is not one of the choices.", `Answer with a number from 1 to ${options.length}.`);
}

function notify(event: AuthEvent): void {
  if (event.type === "auth_url") {
    log.info(`Open this link in a browser, on any device.\n${event.instructions ?? ""}`.trim());
    showLink(event.url);
  } else if (event.type === "device_code") {
    log.info(`Open this link in a browser, on any device, and enter the code ${event.userCode}`);
    showLink(event.verificationUri);
  } else {
    log.info(event.message);
    if (event.type === "info") for (const { url } of event.links ?? []) showLink(url);
  }
}
