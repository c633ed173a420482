/** A variable from .env or the environment. One that is not set gives "", which the config reads as "left out". */
export function env(name: string): string {
  return process.env[name]?.trim() ?? "";
}
