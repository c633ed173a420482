// What the bot and the browser's process say to each other.

/** The header that tells the gate's own answer from a site's. */
export const REFUSED = "x-roundtable-refused";

/** A conversation's tab. It is replaced when it is asked for with another proxy or other logins. */
export interface TabId {
  key: string;
  proxyPort: number;
  /** It has the stored logins, and adds to them. */
  signedIn: boolean;
}

export type Action =
  | { action: "open"; url: string }
  | { action: "look" | "back" | "screenshot" }
  | { action: "scroll"; to: string; ref?: string }
  | { action: "click"; ref: string }
  /** With an `origin` the text is a secret, and goes only into a field of a page from there. */
  | { action: "type"; ref: string; text: string; origin?: string }
  | { action: "choose" | "press"; ref: string; text: string }
  | { action: "upload"; ref: string; file: NamedFile }
  | { action: "download"; ref?: string; url?: string };

export interface NamedFile {
  name: string;
  bytes: Uint8Array;
}

/** What an action has led to. No text in it holds a secret. */
export interface View {
  url: string;
  /** The page, a part of it or what has changed on it, and anything else that happened. */
  text: string;
  /** Where all of the page's links lead. */
  links: string[];
  /** What the links in `text` are relative to, for each frame. */
  bases: string[];
  downloads: NamedFile[];
  screenshot?: Uint8Array;
}

/** What a reference stands for. */
export interface Target {
  /** That of the frame which holds it. */
  origin: string;
  /** Its role and name, as in the snapshot. */
  label: string;
}

export interface Rendered {
  title: string;
  text: string;
  /** A line for each. */
  links: string[];
  status: number;
  asksForPassword: boolean;
}

export interface Methods {
  /** `room` is in characters. */
  act(tab: TabId, action: Action, room: number): Promise<View>;
  target(tab: Omit<TabId, "proxyPort">, ref: string): Promise<Target>;
  /** In a tab of its own, with no logins. */
  render(url: string, proxyPort: number): Promise<Rendered>;
  closeTab(key: string): Promise<void>;
}

export interface Settings {
  executablePath: string;
  loginsFile: string;
  secrets: string[];
  timeZone: string;
  /** For one call. */
  seconds: number;
  memoryMb: number;
}

export interface Request {
  id: number;
  method: keyof Methods;
  args: unknown[];
}

export type Reply = { id: number; result?: unknown; error?: string };
