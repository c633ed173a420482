import { useEffect, useState } from "preact/hooks";
import { Shared } from "./state.ts";

const RECONNECT_AFTER = 1000;
const UNREACHABLE = "The console cannot be reached. Check that roundtable console is running, and try again.";
const SIGNED_OUT = "You are signed out. Open a new link from roundtable console.";

/** Set whenever the views should read again. */
export const changes = new Shared(0);
export const isConnected = new Shared(true);

export function apiPath(name: string, query: Record<string, string | null | undefined> = {}): string {
  const given = Object.entries(query).flatMap(([key, value]) => (value ? [[key, value]] : []));
  return `/api/${name}?${new URLSearchParams(given)}`;
}

async function request<Result>(path: string, init?: RequestInit): Promise<Result> {
  const response = await fetch(path, init).catch(() => Promise.reject(new Error(UNREACHABLE)));
  if (response.status === 401) throw new Error(SIGNED_OUT);
  const body = await response.json().catch(() => Promise.reject(new Error(UNREACHABLE)));
  if (!response.ok) throw new Error(body.error);
  return body;
}

export function post<Result>(path: string, body: object = {}): Promise<Result> {
  const sent = request<Result>(path, { method: "POST", body: body instanceof FormData ? body : JSON.stringify(body) });
  return sent.finally(() => changes.set(changes.value + 1));
}

/** A hidden tab lets its stream go, since a browser allows a host only six connections. */
export function followChanges(): void {
  let events: EventSource | undefined;
  function connect(): void {
    events?.close();
    if (document.hidden) return;
    events = new EventSource("/api/events");
    events.onmessage = () => {
      isConnected.set(true);
      changes.set(changes.value + 1);
    };
    events.onerror = () => {
      events?.close();
      isConnected.set(false);
      setTimeout(connect, RECONNECT_AFTER);
    };
  }
  document.addEventListener("visibilitychange", connect);
  connect();
}

export interface Loaded<View> {
  view?: View;
  error?: string;
}

/** Reads a view, and reads it again at each change, one request at a time. A failure keeps the last view. */
export function useView<View>(path: string, { live = true } = {}): Loaded<View> {
  const [loaded, setLoaded] = useState<Loaded<View> & { path?: string }>({});
  useEffect(() => {
    let [isWanted, isReading, isStale, hasFailed] = [true, false, false, false];
    async function read(): Promise<void> {
      isStale = true;
      if (isReading) return;
      isReading = true;
      while (isStale && isWanted) {
        isStale = false;
        const result: Loaded<View> = await request<View>(path).then(
          (view) => ({ view }),
          (error: Error) => ({ error: error.message }),
        );
        hasFailed = result.error !== undefined;
        if (isWanted) setLoaded((last) => ({ path, view: last.path === path ? last.view : undefined, ...result }));
      }
      isReading = false;
    }
    void read();
    const stop = changes.listen(() => (live || hasFailed) && read());
    return () => {
      isWanted = false;
      stop();
    };
  }, [path, live]);
  return loaded.path === path ? loaded : {};
}

/** Runs one piece of work at a time, and keeps what it threw. */
export function useAction(): { run(work: () => Promise<unknown>): Promise<void>; isBusy: boolean; error?: string } {
  const [state, setState] = useState<{ isBusy: boolean; error?: string }>({ isBusy: false });
  async function run(work: () => Promise<unknown>): Promise<void> {
    if (state.isBusy) return;
    setState({ isBusy: true });
    const error = await work().then(
      () => undefined,
      (failure: Error) => failure.message,
    );
    setState({ isBusy: false, error });
  }
  return { run, ...state };
}
