// A host is written as in `sandbox.domains`: a name, `*.name` or an address, with or without a port.

const HOST = /^(\[[\da-f:.]+\]|(?:\*\.(?=.+\.))?[\w-]+(?:\.[\w-]+)*)\.?(?::(\d{1,5}))?$/i;
const USUAL_PORTS = ["80", "443"];

export function isHost(text: string): boolean {
  return HOST.test(text);
}

/** An address or `localhost`, which may be the bot's own machine or its network. */
export function isAddress(host: string): boolean {
  return /^(\[.*|[\d.]+|(.*\.)?localhost)$/.test(partsOf(host).name);
}

/** One spelling for each place. Only a site's name goes without its port, so that a card asks for no more than is needed. */
export function hostOf(name: string, port: number | string): string | undefined {
  const hostname = URL.parse(`http://${name}`)?.hostname.replace(/\.$/, "");
  if (!hostname || hostname.includes("*") || !isHost(hostname)) return undefined;
  return USUAL_PORTS.includes(String(port)) && !isAddress(hostname) ? hostname : `${hostname}:${port}`;
}

/** Whether one of `allowed` takes in a host. An entry with no port stands for every port. */
export function allows(allowed: readonly string[], host: string, port = partsOf(host).port ?? "443"): boolean {
  const { name } = partsOf(host);
  return allowed.map(partsOf).some((entry) => {
    const isNamed = entry.name.startsWith("*.") ? name.endsWith(entry.name.slice(1)) : entry.name === name;
    return isNamed && (entry.port ?? port) === port;
  });
}

export function partsOf(host: string): { name: string; port?: string } {
  const [, name = host, port] = HOST.exec(host) ?? [];
  return { name: name.toLowerCase(), port };
}
