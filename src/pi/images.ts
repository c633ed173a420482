// A transcript names an image's file, and each request reads it.
import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Message } from "@earendil-works/pi-ai";
import { imagesOf, partsOf, type StoredImage, textPart } from "./messages.ts";
import type { ImageFile } from "./tools.ts";

export function storedImages(dataDir: string, images: ImageFile[] = []): Promise<StoredImage[]> {
  const stored = async (image: ImageFile): Promise<StoredImage> => {
    const file = await stat(join(dataDir, image.path)).catch(() => undefined);
    return { ...image, type: "image", data: "", bytes: file?.size ?? 0 };
  };
  return Promise.all(images.map(stored));
}

export async function withImageData(messages: Message[], dataDir: string): Promise<Message[]> {
  const load = ({ path = "", name = "", mimeType }: StoredImage): Promise<StoredImage | ReturnType<typeof textPart>> =>
    readFile(join(dataDir, path), "base64").then(
      (data) => ({ type: "image", data, mimeType }),
      () => textPart(`[The image ${name} is no longer stored.]`),
    );
  const loaded = [...messages];
  for (const [index, message] of messages.entries()) {
    if ((message.role !== "user" && message.role !== "toolResult") || imagesOf(message).length === 0) continue;
    const parts = partsOf(message.content).map((part) => (part.type === "image" && !part.data ? load(part) : part));
    loaded[index] = { ...message, content: await Promise.all(parts) };
  }
  return loaded;
}
