import { defineConfig } from "vitest/config";
import { MINUTE } from "../../src/lib/time.ts";

export default defineConfig({
  test: {
    include: ["test/live/*.test.ts"],
    reporters: ["verbose"],
    testTimeout: 30 * MINUTE,
    // The first run downloads the servers and the weights.
    hookTimeout: 30 * MINUTE,
    maxWorkers: 1,
  },
});
