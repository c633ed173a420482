import type { Contents, Format } from "./format.ts";

/** By the ending that transcription servers know them by. */
const SIGNATURES = {
  ogg: /^OggS\0/,
  wav: /^RIFF.{4}WAVE/s,
  flac: /^fLaC[\0\x80]/,
  // Not FF FE, which is a byte order mark.
  mp3: /^(ID3[^ -~]\0|\xff[\xfb\xfa\xf3\xf2\xe3\xe2])/,
  m4a: /^.{4}ftypM4[AB] /s,
};
/** These hold films too, so the name has to say that it is sound. */
const CONTAINERS = {
  m4a: [/^.{4}ftyp/s, /\.m4a$/i],
  webm: [/^.E\xdf\xa3/s, /\.(weba|mka)$|(voice|audio).*\.webm$/i],
} as const;

export function audioFormat(head: string, name: string): Format | undefined {
  const [format] =
    Object.entries(SIGNATURES).find(([, signature]) => signature.test(head)) ??
    Object.entries(CONTAINERS).find(([, [signature, named]]) => signature.test(head) && named.test(name)) ??
    [];
  return format ? { read: async (): Promise<Contents> => ({ kind: "audio", format }) } : undefined;
}
