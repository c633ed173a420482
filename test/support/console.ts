import type { Command } from "./command.ts";
import type { Stage } from "./stage.ts";

export const linkIn = (output: string) => /http:\S+token=\S+(?=\n)/.exec(output)?.[0];

/** Starts the console on a stage, and gives its sign-in link. */
export async function startConsole(stage: Stage, port = "0"): Promise<{ link: string; command: Command }> {
  const command = stage.spawn(["console", "--port", port]);
  return { command, link: await stage.until("the sign-in link", () => linkIn(command.stdout), 60_000) };
}

export async function openConsole(stage: Stage): Promise<Client> {
  return Client.signIn((await startConsole(stage)).link);
}

/** Makes the requests that the console's page makes. */
export class Client {
  readonly origin: string;
  readonly #cookie: string;

  static async signIn(link: string): Promise<Client> {
    const { headers } = await fetch(link, { redirect: "manual" });
    return new Client(new URL(link).origin, headers.get("set-cookie")?.split(";")[0] ?? "");
  }

  constructor(origin: string, cookie: string) {
    this.origin = origin;
    this.#cookie = cookie;
  }

  fetch(path: string, { headers, ...init }: RequestInit = {}): Promise<Response> {
    return fetch(this.origin + path, { ...init, headers: { cookie: this.#cookie, origin: this.origin, ...headers } });
  }

  async get(name: string, query = {}) {
    return (await this.fetch(`/api/${name}?${new URLSearchParams(query)}`)).json();
  }

  async post(name: string, body: object) {
    return (await this.fetch(`/api/${name}`, { method: "POST", body: JSON.stringify(body) })).json();
  }

  async say(name: string, text: string, { key = crypto.randomUUID(), files = [] } = {}) {
    const body = new FormData();
    for (const [field, value] of [["key", key], ["text", text], ...files.map((file) => ["files", file])])
      body.append(field, value);
    return (await this.fetch(`/api/chat?name=${name}`, { method: "POST", body })).json();
  }

  /** What a chat shows, a message a line. */
  async lines(name: string): Promise<string[]> {
    const { exchanges } = await this.get("chat", { name });
    return exchanges.flatMap(({ messages }) => messages.map(({ author, text }) => `${author}: ${text.split("\n")[0]}`));
  }

  async lastTurn(id: string) {
    const { exchanges } = await this.get("conversation", { id });
    return this.get("turn", { id: exchanges.findLast(({ turn }) => turn).turn.id });
  }
}
