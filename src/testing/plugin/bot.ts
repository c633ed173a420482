import { mkdir, mkdtempDisposable, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type App, buildApp } from "../../app.ts";
import { closeBase, openBase } from "../../base.ts";
import { parseConfig } from "../../config/parse.ts";
import type { RoundtableConfig } from "../../config/schema.ts";
import type { MemberTier, Person, Speaker } from "../../lib/access.ts";
import { Screen } from "../../surfaces/terminal/screen.ts";
import { TerminalSurface } from "../../surfaces/terminal/surface.ts";
import { type ModelScript, ScriptedModel } from "../model/scripted-model.ts";

export const PEOPLE: Readonly<Record<MemberTier, Speaker>> = {
  owner: { id: "owner", name: "Owner", tier: "owner" },
  admin: { id: "admin", name: "Admin", tier: "admin" },
  member: { id: "member", name: "Member", tier: "member" },
};

/** The terminal, but with a person of each tier at it. */
class SharedTerminal extends TerminalSurface {
  override async admit({ id }: Person): Promise<Speaker> {
    return PEOPLE[id as MemberTier];
  }
}

/** Starts the app in a temporary folder. Whatever it opens goes on `cleanup`, also when a later step fails. */
export async function startBot(
  settings: Partial<RoundtableConfig>,
  agent: ModelScript,
  cleanup: AsyncDisposableStack,
): Promise<App & { screen: Screen }> {
  const { path: dir } = cleanup.use(await mkdtempDisposable(join(tmpdir(), "roundtable-plugin-")));
  // The judge has no opinion, so every default stands.
  const model = await ScriptedModel.start((request) => (request.model === "judge" ? "{}" : agent(request)));
  cleanup.defer(() => model.close());

  const config = parseConfig({ ...settings, model: "scripted/agent", judge: { model: "scripted/judge" } }, dir);
  await mkdir(config.agentDir, { recursive: true });
  await writeFile(join(config.agentDir, "models.json"), model.modelsJson([{ id: "agent" }, { id: "judge" }]));
  const base = await openBase(config, { role: "chat", logTo: process.stderr, logLevel: "error" });
  cleanup.defer(() => closeBase(base));

  const app = await buildApp(base, new SharedTerminal(base.backend.store, true));
  cleanup.defer(() => app.service.close());
  const screen = new Screen(() => {}, base.clock);
  await app.service.lead(screen);
  await app.service.work();
  return { ...app, screen };
}
