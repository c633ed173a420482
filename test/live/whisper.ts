// whisper.cpp's server on loopback, as it comes, with OpenAI's whisper-tiny.
import { existsSync } from "node:fs";
import { readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { freePort } from "../support/ports.ts";
import { type Daemon, startDaemon } from "./daemon.ts";
import { program, weights } from "./downloads.ts";

const FILES = ["config.json", "preprocessor_config.json", "vocab.json", "model.safetensors"];
const GGML_MAGIC = 0x67676d6c;

/** From Hugging Face's names for the weights to whisper.cpp's, in order. */
const RENAMINGS = [
  [/^model\./, ""],
  [".layers.", ".blocks."],
  ["self_attn_layer_norm", "attn_ln"],
  ["encoder_attn_layer_norm", "cross_attn_ln"],
  ["final_layer_norm", "mlp_ln"],
  ["self_attn", "attn"],
  ["encoder_attn", "cross_attn"],
  ["q_proj", "query"],
  ["k_proj", "key"],
  ["v_proj", "value"],
  ["out_proj", "out"],
  ["fc1", "mlp.0"],
  ["fc2", "mlp.2"],
  ["encoder.layer_norm", "encoder.ln_post"],
  ["decoder.layer_norm", "decoder.ln"],
  ["embed_positions.weight", "positional_embedding"],
  ["embed_tokens", "token_embedding"],
] as const;

export async function startWhisper(): Promise<Daemon & { baseUrl: string }> {
  const path = await program("whisper-server", "whisper.cpp=1.8.3");
  const port = await freePort();
  const origin = `http://127.0.0.1:${port}`;
  const flags = { model: await ggml(), port, threads: 1, "inference-path": "/v1/audio/transcriptions" };
  const args = Object.entries(flags).flatMap(([flag, value]) => [`--${flag}`, String(value)]);
  return { ...(await startDaemon(path, args, `${origin}/health`)), baseUrl: `${origin}/v1` };
}

/** Converted here, which spares an installation of Python and PyTorch. */
async function ggml(): Promise<string> {
  const dir = await weights("openai/whisper-tiny", FILES);
  const path = join(dir, "ggml.bin");
  if (existsSync(path)) return path;
  const [config, { mel_filters: filters }, vocabulary] = await Promise.all(
    FILES.slice(0, 3).map(async (file) => JSON.parse(await readFile(join(dir, file), "utf8"))),
  );
  const sizes = [
    ...[config.vocab_size, config.max_source_positions, config.d_model],
    ...[config.encoder_attention_heads, config.encoder_layers, config.max_target_positions, config.d_model],
    ...[config.decoder_attention_heads, config.decoder_layers, config.num_mel_bins],
  ];
  const tokens = Object.keys(vocabulary)
    .sort((a, b) => vocabulary[a] - vocabulary[b])
    .map(bytesOfToken);
  await writeFile(`${path}.part`, [
    integers(GGML_MAGIC, ...sizes, 1, filters.length, filters[0].length),
    Buffer.from(Float32Array.from(filters.flat()).buffer),
    integers(tokens.length),
    Buffer.concat(tokens.flatMap((token) => [integers(token.length), token])),
    ...tensorsOf(await readFile(join(dir, "model.safetensors"))),
  ]);
  await rename(`${path}.part`, path);
  return path;
}

function* tensorsOf(file: Buffer): Generator<Buffer> {
  const start = 8 + file.readUInt32LE();
  const { __metadata__, ...tensors } = JSON.parse(file.toString("utf8", 8, start));
  for (const [original, { shape, data_offsets: offsets }] of Object.entries(tensors)) {
    const name = RENAMINGS.reduce((text, [from, to]) => text.replace(from, to), original);
    const values = new Float32Array(new Uint8Array(file.subarray(start + offsets[0], start + offsets[1])).buffer);
    const isHalf = shape.length > 1 && !name.endsWith("positional_embedding");
    const dimensions = /conv\d\.bias/.test(name) ? [1, ...shape] : shape.toReversed();
    yield integers(dimensions.length, name.length, Number(isHalf), ...dimensions);
    yield Buffer.from(name);
    yield Buffer.from((isHalf ? Float16Array.from(values) : values).buffer);
  }
}

/** The vocabulary spells each byte that is not printable as a letter from U+0100 on. */
const UNPRINTABLE = [...Array(256).keys()].filter((byte) => byte <= 32 || (byte >= 127 && byte <= 160) || byte === 173);

function bytesOfToken(token: string): Buffer {
  return Buffer.from([...token].map((letter) => UNPRINTABLE[letter.charCodeAt(0) - 256] ?? letter.charCodeAt(0)));
}

function integers(...values: number[]): Buffer {
  return Buffer.from(Int32Array.from(values).buffer);
}
