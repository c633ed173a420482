import "./feature.ts";

declare module "./feature.ts" {
  interface TurnTool<Args> {
    /** Where its results come from, as given to `distrust`. Text from there alone does not hold it up. */
    source?: string;
  }
}
