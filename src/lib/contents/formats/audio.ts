import type { Contents, Format, Source } from "./format.ts";

/** By the ending that transcription servers know them by. */
const SIGNATURES = {
  ogg: /^OggS\0/,
  wav: /^RIFF.{4}WAVE/s,
  flac: /^fLaC[\0\x80]/,
  // Not FF FE, which is a byte order mark.
  mp3: /^(ID3[^ -~]\0|\xff[\xfb\xfa\xf3\xf2\xe3\xe2])/,
  m4a: /^.{4}ftypM4[AB] /s,
};
/** These hold films too, so the name or the label has to say that it is sound. */
const CONTAINERS = { m4a: /^.{4}ftyp/s, webm: /^.E\xdf\xa3/s };

export function audioFormat(head: string, { name, contentType }: Source): Format | undefined {
  const saysSound = contentType?.startsWith("audio/") || /\.(m4a|weba)$/i.test(name);
  const candidates = Object.entries({ ...SIGNATURES, ...(saysSound && CONTAINERS) });
  const [format] = candidates.find(([, signature]) => signature.test(head)) ?? [];
  return format ? { read: async (): Promise<Contents> => ({ kind: "audio", format }) } : undefined;
}
