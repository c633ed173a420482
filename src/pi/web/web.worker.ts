// Serves pi-web-access over this thread's standard input and output.
import "pi-web-access/dist/mcp-cli.js";
import { pinLookups } from "./pin-lookups.ts";

pinLookups();
