/** The members of the named groups, as one type. */
export type Merged<Groups, Name extends keyof Groups> = {
  [Each in Name]: (group: Groups[Each]) => void;
}[Name] extends (all: infer All) => void
  ? All
  : never;
