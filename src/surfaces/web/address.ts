import { isIP } from "node:net";
import { Problem } from "../../lib/problem.ts";

/** As given on the command line. */
export interface Listening {
  host: string;
  port: string;
  url?: string;
}

export interface Address {
  host: string;
  port: number;
  /** Where browsers reach the console, if not where it listens. */
  url?: URL;
}

export function readAddress({ host, port, url }: Listening): Address {
  if (!/^\d{1,5}$/.test(port) || Number(port) > 65_535) {
    throw new Problem(`--port: "${port}" is not a port.`, "Give a number from 0 to 65535.");
  }
  if (!host.trim()) throw new Problem("--host is blank.", "Give an address, or leave it out for loopback.");
  const parsed = url ? URL.parse(url) : undefined;
  if (parsed === null || (parsed && !/^https?:\/\/[^/]+\/$/.test(parsed.href))) {
    throw new Problem(`--url: "${url}" is not a site's address.`, "Give one with no path, as in https://team.example.");
  }
  return { host, port: Number(port), url: parsed };
}

export function originOf({ host, port, url }: Address): string {
  const name = ["0.0.0.0", "::"].includes(host) ? "127.0.0.1" : host;
  return url?.origin ?? `http://${isIP(name) === 6 ? `[${name}]` : name}:${port}`;
}

/** Another site can point a name of its own at this machine, but cannot make a browser send an address or our name. */
export function isOwnHost({ host, url }: Address, header = ""): boolean {
  const name = URL.parse(`http://${header}`)?.hostname.replace(/^\[|\]$/g, "");
  if (!name) return false;
  const isLoopback = (each: string): boolean => /^(localhost|127(\.\d+){3}|::1)$/.test(each);
  return (
    isLoopback(name) || [host.toLowerCase(), url?.hostname].includes(name) || (isIP(name) > 0 && !isLoopback(host))
  );
}
