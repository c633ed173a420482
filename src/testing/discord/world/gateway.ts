import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { Server } from "node:http";
import { type WebSocket, WebSocketServer } from "ws";
import { can } from "./permissions.ts";
import { type Guild, isThread } from "./records.ts";
import { channelJson, guildJson, madeAt, memberJson, userJson, withoutContent } from "./wire.ts";
import { type GatewayEvent, Intent, type World } from "./world.ts";

const Op = { dispatch: 0, heartbeat: 1, identify: 2, resume: 6, invalidSession: 9, hello: 10, ack: 11 } as const;

interface Session {
  intents: number;
  socket?: WebSocket;
  /** Every event so far, for a resume. An event's sequence number is its position, counted from 1. */
  sent: object[];
}

export class Gateway {
  /** How often a client has logged in afresh, and how often one has resumed. */
  readonly counts = { identifies: 0, resumes: 0 };
  readonly #world: World;
  readonly #sockets: WebSocketServer;
  readonly #sessions = new Map<string, Session>();
  readonly #silenced = new WeakSet<WebSocket>();
  #down = false;

  constructor(world: World, server: Server) {
    this.#world = world;
    this.#sockets = new WebSocketServer({ server, verifyClient: (_, decide) => decide(!this.#down, 503) });
    this.#sockets.on("connection", (socket) => this.#greet(socket));
    world.events.on("dispatch", (event) => {
      for (const session of this.#sessions.values()) this.#deliver(session, event);
    });
  }

  /** Closes every connection. Unless the session stays `resumable`, events from now to the next login are lost. */
  drop({ code = 4000, resumable = true, stayDown = false } = {}): void {
    this.#down = stayDown;
    if (!resumable) this.#sessions.clear();
    for (const socket of this.#sockets.clients) socket.close(code);
  }

  /** Accepts connections again after `drop({ stayDown: true })`. */
  restore(): void {
    this.#down = false;
  }

  /** The open connections stay open but carry nothing more, not even heartbeat acknowledgements. New ones work. */
  silence(): void {
    for (const socket of this.#sockets.clients) this.#silenced.add(socket);
  }

  /** Resolves when each connected client has read every event so far: it answers a ping only after those. */
  async flush(): Promise<void> {
    const answers = [...this.#sockets.clients].map(async (socket) => {
      const answered = new AbortController();
      const answer = Promise.race(["pong", "close"].map((event) => once(socket, event, answered)));
      socket.ping();
      await answer.finally(() => answered.abort());
    });
    await Promise.allSettled(answers);
  }

  close(): void {
    this.#sockets.close();
    for (const socket of this.#sockets.clients) socket.terminate();
  }

  #greet(socket: WebSocket): void {
    socket.on("error", () => socket.terminate());
    socket.on("message", (raw) => {
      const { op, d } = JSON.parse(String(raw));
      if (op === Op.heartbeat) this.#send(socket, { op: Op.ack });
      if (op !== Op.identify && op !== Op.resume) return;
      if (d.token !== this.#world.token) socket.close(4004, "Authentication failed.");
      else if (op === Op.identify) this.#identify(socket, d.intents);
      else this.#resume(socket, d.session_id, d.seq);
    });
    socket.on("close", (code) => {
      for (const [id, session] of this.#sessions) {
        if (session.socket !== socket) continue;
        session.socket = undefined;
        if (code === 1000 || code === 1001) this.#sessions.delete(id);
      }
    });
    this.#send(socket, { op: Op.hello, d: { heartbeat_interval: this.#world.options.heartbeatMs ?? 41_250 } });
  }

  #identify(socket: WebSocket, intents: number): void {
    const { bot, origin, messageContent } = this.#world;
    if (intents & (Intent.members | Intent.presences | (messageContent ? 0 : Intent.messageContent))) {
      socket.close(4014, "Disallowed intent(s).");
      return;
    }
    // A client that logs in afresh has given up on its old session, which would otherwise collect events for ever.
    for (const [id, session] of this.#sessions) if (!session.socket) this.#sessions.delete(id);
    const session_id = randomUUID();
    const session = { intents, socket, sent: [] };
    this.#sessions.set(session_id, session);
    this.counts.identifies++;
    const { joined } = this.#world;
    const guilds = joined.map(({ id }) => ({ id, unavailable: true }));
    const identity = { v: 10, user: userJson(bot), application: { id: bot.id, flags: 0 } };
    const data = { ...identity, guilds, session_id, resume_gateway_url: origin.replace("http", "ws") };
    this.#deliver(session, { name: "READY", data });
    for (const guild of joined) this.#deliver(session, guildCreated(this.#world, guild));
  }

  #resume(socket: WebSocket, id: string, lastSeen: number): void {
    const session = this.#sessions.get(id);
    if (!session) {
      this.#send(socket, { op: Op.invalidSession, d: false });
      return;
    }
    session.socket = socket;
    this.counts.resumes++;
    for (const payload of session.sent.slice(lastSeen)) this.#send(socket, payload);
    this.#deliver(session, { name: "RESUMED", data: {} });
  }

  #deliver(session: Session, { name, data, intent, privileged }: GatewayEvent): void {
    if (intent && !(session.intents & intent)) return;
    const d = privileged && !(session.intents & Intent.messageContent) ? withoutContent(data) : data;
    const payload = { op: Op.dispatch, t: name, s: session.sent.length + 1, d };
    session.sent.push(payload);
    if (session.socket) this.#send(session.socket, payload);
  }

  #send(socket: WebSocket, payload: object): void {
    if (!this.#silenced.has(socket)) socket.send(JSON.stringify(payload));
  }
}

export function guildCreated(world: World, guild: Guild): GatewayEvent {
  const all = world.channelsOf(guild);
  const data = {
    ...guildJson(guild, world.people.owner),
    ...{ unavailable: false, joined_at: madeAt(guild.id), member_count: guild.members.size },
    // Without the privileged intents Discord sends no other member.
    members: [memberJson(guild, world.bot)],
    channels: all.filter((channel) => !isThread(channel)).map((channel) => world.onGateway(channel)),
    threads: all
      .filter((channel) => isThread(channel) && !channel.archivedAt && can(world.bot, "ViewChannel", channel))
      .map(channelJson),
  };
  return { name: "GUILD_CREATE", data, intent: Intent.guilds };
}
