import { type DestinationStream, type Logger, pino } from "pino";
import { explain, Problem } from "./problem.ts";
import type { Secrets } from "./secrets.ts";

export type Log = Logger;

export type LogOutput = NodeJS.WritableStream & { isTTY?: boolean };

const LEVELS = ["trace", "debug", "info", "warn", "error", "fatal", "silent"];

export function chosenLogLevel(): string | undefined {
  const level = process.env.LOG_LEVEL?.trim().toLowerCase() || undefined;
  if (!level || LEVELS.includes(level)) return level;
  throw new Problem(`config LOG_LEVEL: "${level}" is not a level.`, `Unset it, or use one of ${LEVELS.join(", ")}.`);
}

/** Readable on a terminal, JSON lines otherwise. */
export async function openLog(secrets: Secrets, output: LogOutput, level: string): Promise<Log> {
  const destination: DestinationStream = output.isTTY
    ? (await import("pino-pretty")).default({ destination: output, ignore: "pid,hostname", singleLine: true })
    : output;
  return pino(
    {
      level: chosenLogLevel() ?? level,
      // Errors of HTTP clients carry whole requests, so only their message and stack are kept.
      serializers: { err: (error: unknown) => ({ message: explain(error), stack: (error as Error | null)?.stack }) },
      hooks: { streamWrite: (line) => secrets.redact(line) },
    },
    destination,
  );
}
