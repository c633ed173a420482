/** How a repository is reached. */
export interface Remote {
  /** An http, https, ssh, git or file address, or an absolute path. */
  url: string;
  token?: string;
  /** The branch that work starts from. By default, the remote's own default. */
  branch?: string;
  /** Of GitHub Enterprise. github.com needs none. */
  apiUrl?: string;
}

export interface Address {
  /** Without any login, so that it may be shown and passed as an argument. */
  url: string;
  token?: string;
  /** What follows `Basic` in a request's header. Only an http or https address has one. */
  login?: string;
}

/** A user name this long, with no password, is a token. */
const SHORTEST_TOKEN = 20;
const SCP_LIKE = /^(?:[\w.][\w.-]*@)?(\w[\w.-]*):(?!:|\/\/)(.+)$/;
const NOT_IN_A_BRANCH = /[\p{C}\s~^:?*[\\]|\.\.|@\{|\/\/|(^|\/)\.|\.lock(\/|$)|^[-+/]|[/.]$|^(HEAD|@)$|^refs\//u;

export function addressOf({ url, token }: Remote): Address {
  const web = /^https?:/i.test(url) ? URL.parse(url) : null;
  if (!web) return { url, token };
  const [name = "", password] = [web.username, web.password].map(decodeURIComponent);
  const isToken = !token && !password && name.length >= SHORTEST_TOKEN;
  const secret = isToken ? name : token || password || undefined;
  const user = (!isToken && name) || "x-access-token";
  Object.assign(web, { username: "", password: "" });
  return { url: web.href, token: secret, login: secret && Buffer.from(`${user}:${secret}`).toString("base64") };
}

/** Undefined for a local path. */
export function hostAndPath(url: string): { host: string; path: string } | undefined {
  const [, host, path] = SCP_LIKE.exec(url) ?? [];
  if (host && path) return { host: host.toLowerCase(), path };
  const parsed = URL.parse(url);
  return parsed?.hostname ? { host: parsed.hostname.toLowerCase(), path: parsed.pathname } : undefined;
}

/** Git's own rules, less the names that it would take for an option or for another kind of ref. */
export function isBranchName(name: string): boolean {
  return name.length > 0 && Buffer.byteLength(name) <= 200 && !NOT_IN_A_BRANCH.test(name);
}
