import type { Base } from "../base.ts";
import { type Speaker, TERMINAL_PERSON } from "../lib/access.ts";
import { serverInfo } from "../surfaces/discord/server-info.ts";

/** The owner at a terminal or the console, with their Discord id once that is known. */
export async function localOwner({ config, backend }: Pick<Base, "config" | "backend">): Promise<Speaker> {
  const id = config.owner.id ?? (await serverInfo(backend.store).get())?.owner.id ?? TERMINAL_PERSON;
  return { id, name: config.owner.name ?? "Owner", tier: "owner" };
}
