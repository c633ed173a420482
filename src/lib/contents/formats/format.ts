/** What a model can be given of a file. */
export type Contents = { kind: "text"; text: string } | { kind: "image"; bytes: Uint8Array; mimeType: string };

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
