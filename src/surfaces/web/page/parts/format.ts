export { count, dollars } from "../../../../lib/text/words.ts";

export const { format: compact } = new Intl.NumberFormat("en-US", { notation: "compact" });
const onlyTime = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function when(at: number): string {
  return (new Date(at).toDateString() === new Date().toDateString() ? onlyTime : dateAndTime).format(at);
}
