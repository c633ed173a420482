// A bot in the test's process must not find the developer's own keys, logins, proxy or log level.
import { inject } from "vitest";

const KEPT = /^(PATH|TMPDIR|NO_COLOR|NODE_ENV|VITEST.*)$/;

for (const name of Object.keys(process.env)) if (!KEPT.test(name)) delete process.env[name];
Object.assign(process.env, { HOME: inject("home"), PI_OFFLINE: "1", TZ: "UTC" });
