#!/usr/bin/env node
// Plain JavaScript with namespace imports, so that Node 20 gets far enough to hand over to a newer Node.
import * as modules from "node:module";
import * as v8 from "node:v8";
import { isSupported, rerunOnSupportedNode } from "./node-runtime.js";

if (isSupported(process.version)) {
  // Keeps V8's young generation small, which saves 15 to 20 MB. It only helps when set before the bundle loads.
  v8.setFlagsFromString("--semi-space-growth-factor=1");
  // Most of a turn's code runs once a turn. This has V8 compile it after one run, not eight.
  v8.setFlagsFromString("--invocation-count-for-feedback-allocation=1");
  // The cache is a folder in the system's temporary one, and the demo leaves nothing behind.
  if (process.argv[2] !== "demo") modules.enableCompileCache();
  const { main } = await import("../dist/cli.js");
  await main(process.argv);
} else {
  await rerunOnSupportedNode();
}
