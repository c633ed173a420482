import querystring from "node:querystring";
import type { Config } from "../../config/schema.ts";

/**
 * The variable that selects each search provider, in order of preference. Left out are those that answer with a chat
 * model, which would bypass the ledger, and those whose key may be there for a chat model's sake.
 */
const PROVIDER_KEYS = {
  exa: "EXA_API_KEY",
  brave: "BRAVE_API_KEY",
  tavily: "TAVILY_API_KEY",
  kagi: "KAGI_API_KEY",
  parallel: "PARALLEL_API_KEY",
  jina: "JINA_API_KEY",
  you: "YDC_API_KEY",
  linkup: "LINKUP_API_KEY",
  serper: "SERPER_API_KEY",
  serpapi: "SERPAPI_KEY",
  searchapi: "SEARCHAPI_API_KEY",
  serpbase: "SERPBASE_API_KEY",
  serply: "SERPLY_API_KEY",
  serpdive: "SERPDIVE_API_KEY",
  search1api: "SEARCH1API_KEY",
  searchinfinity: "SEARCHINFINITY_API_KEY",
  tinyfish: "TINYFISH_API_KEY",
  querit: "QUERIT_API_KEY",
  bocha: "BOCHA_API_KEY",
  valyu: "VALYU_API_KEY",
};

export const FETCH_SECONDS = 30;

/** The defaults in the source of Exa's server. It does not tell a caller which limit was hit. */
export const KEYLESS_LIMIT = "Without a key, Exa allows an IP address about 50 searches a day, and 2 a second.";
export const MORE_SEARCHES =
  "For more, put EXA_API_KEY or another search provider's key in .env, or set web.searxngUrl.";

const OFF = { enabled: false };

/** The package takes no range with a prefix of 0, so such a range goes in two halves. */
const HALVES: Record<string, string[]> = { "0.0.0.0/0": ["0.0.0.0/1", "128.0.0.0/1"], "::/0": ["::/1", "8000::/1"] };

/** The one provider that gets every search, and the only variables that the package sees. Exa needs no key. */
export function chooseProvider(
  { searxngUrl }: Pick<Config["web"], "searxngUrl">,
  env: NodeJS.ProcessEnv,
): { provider: string; env: NodeJS.ProcessEnv } {
  if (searxngUrl) return { provider: "searxng", env: {} };
  for (const [provider, key] of Object.entries(PROVIDER_KEYS)) {
    if (env[key]?.trim()) return { provider, env: { [key]: env[key] } };
  }
  return { provider: "exa", env: {} };
}

export function isKeyless(web: Pick<Config["web"], "searxngUrl">, env: NodeJS.ProcessEnv): boolean {
  return !web.searxngUrl && Object.keys(chooseProvider(web, env).env).length === 0;
}

/** For init and doctor. */
export function whereSearchesGo(web: Pick<Config["web"], "searxngUrl">, env: NodeJS.ProcessEnv): string {
  if (web.searxngUrl) return `Searches go to your SearXNG server at ${new URL(web.searxngUrl).origin}.`;
  const { provider, env: keys } = chooseProvider(web, env);
  const [key] = Object.keys(keys);
  if (key) return `Searches go to ${provider}, because ${key} is set.`;
  return `Searches go to Exa (exa.ai). ${KEYLESS_LIMIT} ${MORE_SEARCHES}`;
}

/** The package's web-search.json: one search provider, plain HTTP for pages, and all else off. */
export function packageSettings({ searxngUrl, allowRanges }: Config["web"], provider: string): object {
  return {
    provider,
    webSearch: { allowedProviders: [provider] },
    ...(searxngUrl && searxngSettings(new URL(searxngUrl))),
    ssrf: { allowRanges: allowRanges.flatMap((range) => HALVES[range] ?? range) },
    fetch: { allowedModes: ["readable"], timeout: FETCH_SECONDS },
    fetchRouting: { providers: ["http"] },
    // By default the package passes itself off as other companies' crawlers.
    fetchContent: { userAgent: "Mozilla/5.0 (compatible; Roundtable)" },
    pdf: { provider: "unpdf" },
    // The most that it allows. We divide pages ourselves, so that each task keeps its own.
    maxInlineContentChars: 200_000,
    tools: { getSearchContent: OFF, sourceCheck: OFF },
    githubClone: OFF,
    githubPrIssue: OFF,
    youtube: OFF,
    video: OFF,
    image: OFF,
  };
}

/** The package takes a password only as a header. */
function searxngSettings({ origin, pathname, username, password }: URL): object {
  const login = Buffer.from(querystring.unescape(`${username}:${password}`)).toString("base64");
  return { searxngBaseUrl: origin + pathname, searxngHeaders: username ? { authorization: `Basic ${login}` } : {} };
}
