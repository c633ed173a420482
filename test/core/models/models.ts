import { tmpdir } from "node:os";
import { join } from "node:path";
import { type ModelInfo, Models } from "../../../src/pi/models.ts";

const models = await Models.open(join(tmpdir(), crypto.randomUUID()), { readOnly: true });

/** Pi's own catalogue, so that levels are fitted as they are in use. */
export const CATALOGUE = models.known();

export function model(ref: string): ModelInfo {
  return models.find(ref) as ModelInfo;
}
