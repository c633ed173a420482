import { once } from "node:events";
import { Printer } from "./demo/printer.ts";
import { Stage } from "./demo/stage.ts";
import { Story } from "./demo/story.ts";
import { stopRequested } from "./lifetime.ts";

const INTERRUPTED_CODE = 130;

export async function demo({ web, port = "0" }: { web?: boolean; port?: string }): Promise<void> {
  // The terminal may close, or the reader of a pipe leave, and the stage must be cleared then too.
  const readerLeft = new Promise((resolve) => process.stdout.on("error", resolve));
  const interrupted = Promise.race([stopRequested(), once(process, "SIGHUP"), readerLeft]);
  const printer = new Printer(process.stdout);
  const stage = await Stage.open();
  if (web) {
    await Promise.race([inConsole(stage, port), interrupted]).finally(() => stage.close());
    return;
  }
  const told = new Story(stage, printer).tell().then(() => true);
  const finished = await Promise.race([told, interrupted.then(() => false)]).finally(() => stage.close());
  if (finished) {
    await printer.chapter("The end");
    await printer.narrate("The demo's files are deleted. For a team of your own, run roundtable init.");
  } else {
    process.exitCode = INTERRUPTED_CODE;
  }
}

/** Plays the story unseen, and leaves its card for the visitor to answer. */
async function inConsole(stage: Stage, port: string): Promise<void> {
  console.log("Playing the demo's story. The model is scripted, and no account or key is used. Ctrl-C deletes it all.");
  await new Story(stage, new Printer({ write() {} })).tellUpToCard();
  process.exitCode = await stage.runConsole(port);
}
