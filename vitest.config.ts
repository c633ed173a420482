import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts", "examples/*.test.ts"],
    // The examples import this package by name. Node loads the build as it is, as it would for a user.
    server: { deps: { external: [/\/dist\//] } },
    // An end-to-end test starts the bot, often more than once, and each worker brings a bot process of its own.
    testTimeout: 120_000,
    hookTimeout: 30_000,
    expect: { poll: { timeout: 30_000 } },
    maxWorkers: 2,
  },
});
