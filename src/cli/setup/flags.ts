import { z } from "zod";
import { KEY_RULE } from "../../config/dotenv.ts";
import { botToken, idOrLink, timeZone, webUrl } from "../../config/fields.ts";
import { Problem } from "../../lib/problem.ts";

export const word = z
  .string()
  .trim()
  .regex(/^\S+$/, "it is empty or holds a space.\nGive it again, with nothing around it.");

export const apiKey = word.regex(KEY_RULE.pattern, `it ${KEY_RULE.cause}\n${KEY_RULE.fix}`);

/** Servers show their address with and without the `/v1` that their API is under, or with the path of a request. */
export const endpointUrl = webUrl
  .refine((url) => !URL.parse(url)?.password, "the address holds a password.\nGive the key separately.")
  .transform((url) => url.replace(/(\/chat\/completions)?\/*$/, "") + (new URL(url).pathname === "/" ? "/v1" : ""));

const flagsSchema = z
  .object({
    provider: word.regex(/^[\w.-]*$/, "not a provider's name.\nWrite it like anthropic."),
    apiKey,
    baseUrl: endpointUrl,
    model: word,
    judgeModel: word,
    timeZone,
    token: botToken,
    guild: idOrLink("guild"),
    discordApiUrl: webUrl,
    yes: z.boolean(),
    wait: z.boolean(),
    check: z.boolean(),
  })
  .partial();

export type Flags = z.output<typeof flagsSchema>;

/** Throws an AggregateError with one Problem for each flag that is wrong. */
export function parseFlags(options: unknown): Flags {
  const parsed = flagsSchema.safeParse(options);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) => {
    const flag = String(path[0]).replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
    const [cause, fix = "See roundtable init --help."] = message.split("\n");
    return new Problem(`--${flag}: ${cause}`, fix);
  });
  throw new AggregateError(problems, "Some flags are wrong.");
}
