// Preloaded into the bot. Its clock runs ahead by the milliseconds in a file, which a test may change at any time.
import { readFileSync } from "node:fs";

const realNow = Date.now;
Date.now = () => realNow() + Number(readFileSync(process.env.CLOCK_SHIFT_FILE, "utf8"));
