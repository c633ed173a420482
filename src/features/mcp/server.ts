import { atMost, untilAborted } from "../../lib/async.ts";
import type { Log } from "../../lib/log.ts";
import { explain } from "../../lib/problem.ts";
import type { McpConnection, McpListing, McpSetup, McpTool } from "../../pi/mcp.ts";
import type { McpResult } from "../../pi/mcp-result.ts";

/** How long one start may hold up turns. A slow one, such as npx's first download, goes on behind them. */
const PATIENCE_MS = 5000;
const RETRY_AFTER_MS = 60_000;

type State =
  | { kind: "idle" | "closed" }
  | { kind: "starting"; done: Promise<void>; waited: Promise<void> }
  | { kind: "up"; connection: McpConnection }
  | { kind: "down"; reason: string; since: number };

/** One configured server, shared by all turns. It has one connection at a time. */
export class McpServer {
  readonly setup: McpSetup;
  readonly #log: Log;
  #state: State = { kind: "idle" };
  #connection: McpConnection | undefined;
  /** From the last start that worked. They outlast the connection, so that a call can bring the server back. */
  #tools: McpTool[] | undefined;
  #listing = Promise.resolve();

  constructor(setup: McpSetup, log: Log) {
    this.setup = setup;
    this.#log = log.child({ mcp: setup.name });
  }

  get status(): State["kind"] {
    return this.#state.kind;
  }

  /** Starts the server if its tools are not known yet. A server that fails has none. */
  async tools(signal: AbortSignal): Promise<McpTool[]> {
    const resting = this.#state.kind === "down" && Date.now() - this.#state.since < RETRY_AFTER_MS;
    if (!this.#tools && !resting) await this.#start(signal);
    if (this.#state.kind === "up" && this.#state.connection.hasNews) {
      const listed = this.#state.connection.list().then(
        (listing) => this.#adopt(listing),
        (error: unknown) => this.#log.warn(`Its changed tools could not be listed: ${explain(error)}`),
      );
      this.#listing = atMost(PATIENCE_MS, listed);
    }
    await untilAborted(this.#listing, signal);
    return this.#tools ?? [];
  }

  /** Sends the call once at most. */
  async call(tool: string, args: Record<string, unknown>, signal: AbortSignal): Promise<McpResult> {
    const before = this.#state;
    const alive = before.kind === "up" && (await before.connection.alive());
    // Another call may have started the server again meanwhile.
    if (!alive && (this.#state === before || this.#state.kind !== "up")) await this.#start(signal);
    const state = this.#state;
    if (state.kind !== "up") {
      const reason = state.kind === "down" ? state.reason : `The MCP server ${this.setup.name} is ${state.kind}.`;
      return { text: `The call was not sent. ${reason}`, failed: true };
    }
    return state.connection.call(tool, args, signal).catch((error: unknown) => {
      if (!signal.aborted) this.#log.warn({ tool }, explain(error));
      throw error;
    });
  }

  async close(): Promise<void> {
    const before = this.#state;
    this.#state = { kind: "closed" };
    await this.#connection?.close();
    if (before.kind === "starting") await before.done;
  }

  #adopt({ tools, leftOut }: McpListing): void {
    this.#tools = tools;
    if (leftOut.length > 0) this.#log.warn({ leftOut }, "Tools whose parameters providers refuse are left out.");
  }

  async #start(signal: AbortSignal): Promise<void> {
    if (this.#state.kind === "closed") return;
    if (this.#state.kind !== "starting") {
      const done = this.#connect();
      this.#state = { kind: "starting", done, waited: atMost(PATIENCE_MS, done) };
    }
    await untilAborted(this.#state.waited, signal);
  }

  async #connect(): Promise<void> {
    const closed = (): boolean => this.#state.kind === "closed";
    try {
      const [{ McpConnection }] = await Promise.all([import("../../pi/mcp.ts"), this.#connection?.close()]);
      if (closed()) return;
      const connection = new McpConnection(this.setup);
      this.#connection = connection;
      const listing = await connection.open();
      if (closed()) return;
      this.#adopt(listing);
      this.#state = { kind: "up", connection };
      this.#log.info({ tools: listing.tools.length }, "The MCP server has started.");
    } catch (error) {
      if (closed()) return;
      this.#state = { kind: "down", reason: explain(error), since: Date.now() };
      this.#log.warn(explain(error));
    }
  }
}
