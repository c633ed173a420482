/** What a model can be given of a file. */
export type Contents =
  /** `isData`: it is for programs too, which cannot open the original. */
  | { kind: "text"; text: string; isData?: boolean }
  | { kind: "image"; bytes: Uint8Array; mimeType: string }
  /** It has yet to be transcribed. `format` is the usual ending of such a file. */
  | { kind: "audio"; format: string };

/** A file on disk, and what its sender says of it. */
export interface Source {
  path: string;
  name: string;
  contentType?: string | null;
}

/** What a format's module exports. Its errors complete the sentence "It was skipped because". */
export interface Format {
  read(source: Source): Promise<Contents>;
}

export function pastLimit(amount: number, limit: number, unit: string, fix: string): Error {
  const [has, most] = [amount, limit].map((number) => Math.ceil(number).toLocaleString("en"));
  return new Error(`it has ${has} ${unit}, and the limit is ${most}; ${fix}`);
}
