import { resolve } from "node:path";
import { expect, it } from "vitest";
import { licenseNotices } from "../../scripts/licenses.ts";

it("gives the licence of each bundled package once, and none for our own files", () => {
  const modules = [
    "node_modules/zod/index.js",
    "node_modules/zod/v4/core/core.js",
    "node_modules/@discordjs/rest/dist/index.js",
    "src/index.ts",
  ];
  const notices = licenseNotices(modules.map((path) => resolve(path)));

  expect(notices.match(/^## \S+/gm)).toEqual(["## @discordjs/rest", "## zod"]);
  expect(notices).toContain("Apache License");
  expect(notices).toContain("Permission is hereby granted");
});
