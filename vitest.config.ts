import { defineConfig } from "vitest/config";

const SLOW = "test/**/*.slow.test.ts";

export default defineConfig({
  test: {
    // Node loads the source and the build as they are, and each worker does so once.
    experimental: { viteModuleRunner: false, nodeLoader: false },
    isolate: false,
    unstubEnvs: true,
    globalSetup: "test/support/global-setup.ts",
    // Room for a busy machine. A test that passes does not wait these out.
    testTimeout: 120_000,
    hookTimeout: 30_000,
    expect: { poll: { timeout: 30_000 } },
    // More than two cores can run, since tests wait for much of their time.
    maxWorkers: 3,
    maxConcurrency: 4,
    projects: [
      {
        test: {
          name: "main",
          include: ["test/**/*.test.ts", "examples/*.test.ts"],
          exclude: [SLOW, "test/live/**"],
          setupFiles: "test/support/environment.ts",
        },
      },
      { test: { name: "slow", include: [SLOW] } },
    ],
  },
});
