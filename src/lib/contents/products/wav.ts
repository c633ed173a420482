import { OpusDecoder } from "opus-decoder";
import type { Product } from "./product.ts";

const RATE = 16_000;
const LONGEST_MINUTES = 30;
const HEADER_BYTES = 44;

/** Ogg Opus, as Discord records it, in the one form that every transcription server takes: 16 kHz mono WAV. */
export async function make(ogg: Buffer): Promise<Product> {
  const [, , ...frames] = packetsOf(ogg);
  // Opus mixes a stereo stream down by itself.
  const decoder = new OpusDecoder({ sampleRate: RATE, channels: 1, streamCount: 1, coupledStreamCount: 0 });
  await decoder.ready;
  const chunks: Uint8Array[] = [];
  let samples = 0;
  for (const frame of frames) {
    const [sound = new Float32Array()] = decoder.decodeFrame(frame).channelData;
    samples += sound.length;
    if (samples > LONGEST_MINUTES * 60 * RATE)
      throw new Error(`it is longer than the limit of ${LONGEST_MINUTES} minutes`);
    chunks.push(pcmOf(sound));
  }
  decoder.free();
  if (samples === 0) throw new Error("the recording is empty or damaged");
  return { kind: "product", bytes: Buffer.concat([header(2 * samples), ...chunks]) };
}

function pcmOf(sound: Float32Array): Uint8Array {
  const pcm = new Int16Array(sound.length);
  for (let at = 0; at < sound.length; at++) pcm[at] = Math.max(-1, Math.min(1, sound[at] ?? 0)) * 0x7fff;
  return new Uint8Array(pcm.buffer);
}

/** Each page lists the lengths of its segments, and one under 255 ends a packet (RFC 3533). */
function* packetsOf(ogg: Buffer): Generator<Buffer> {
  let pieces: Buffer[] = [];
  for (let at = 0; ogg.toString("latin1", at, at + 4) === "OggS"; ) {
    const lengths = ogg.subarray(at + 27, at + 27 + (ogg[at + 26] ?? 0));
    at += 27 + lengths.length;
    for (const length of lengths) {
      pieces.push(ogg.subarray(at, at + length));
      at += length;
      if (length === 255) continue;
      yield Buffer.concat(pieces);
      pieces = [];
    }
  }
}

function header(dataBytes: number): Buffer {
  const bytes = Buffer.alloc(HEADER_BYTES);
  bytes.write("RIFF....WAVEfmt ");
  bytes.writeUInt32LE(HEADER_BYTES - 8 + dataBytes, 4);
  // The format's length; PCM with one channel; samples and bytes a second; two bytes and 16 bits a sample.
  for (const [index, field] of [16, 0x1_0001, RATE, 2 * RATE, 0x10_0002].entries())
    bytes.writeUInt32LE(field, 16 + 4 * index);
  bytes.write("data", 36);
  bytes.writeUInt32LE(dataBytes, 40);
  return bytes;
}
