import { isDeepStrictEqual } from "node:util";
import type { CallToolResult, ContentBlock, ReadResourceResult } from "@earendil-works/pi-mcp";
import { explain, unlessThrown } from "../lib/problem.ts";

const MOST_LINKS_READ = 8;

/** As the server sent it: of any size, and perhaps not what it claims to be. */
export interface McpFile {
  /** A resource's URI, or a word such as "image". It is the server's text, and no path. */
  name: string;
  mimeType?: string;
  bytes: Buffer;
}

export interface McpResult {
  text: string;
  failed: boolean;
  files?: McpFile[];
  /** The URIs of its resource links. */
  links?: string[];
}

type Link = Extract<ContentBlock, { type: "resource_link" }>;
type ReadLink = (link: Link) => Promise<ReadResourceResult>;

/** All that a tool gave. No tool reads resources, so `read` fetches what the result links to. */
export async function resultOf(result: CallToolResult, read: ReadLink): Promise<McpResult> {
  const blocks = result.content ?? [];
  const links = blocks.filter((block) => block.type === "resource_link");
  const toRead = links.filter(({ uri }) => !isOnTheWeb(uri)).slice(0, MOST_LINKS_READ);
  const partsOf = async (block: ContentBlock): Promise<(string | McpFile)[]> => {
    switch (block.type) {
      case "text":
        return [block.text];
      case "image":
      case "audio":
        return [{ name: block.type, mimeType: block.mimeType, bytes: Buffer.from(block.data, "base64") }];
      case "resource":
        return [fileOf(block.resource)];
      case "resource_link":
        if (isOnTheWeb(block.uri)) return [describe(block)];
        if (!toRead.includes(block))
          return [`${describe(block)} [Not fetched: only the first ${MOST_LINKS_READ} are.]`];
        return read(block)
          .then(({ contents }) => [describe(block), ...contents.map(fileOf)])
          .catch((error: unknown) => [`${describe(block)} [Not fetched: ${explain(error)}]`]);
      default:
        return [`[A part of the unknown type ${(block as ContentBlock).type} was left out.]`];
    }
  };
  const parts = (await Promise.all(blocks.map(partsOf))).flat();
  const texts = parts.filter((part) => typeof part === "string");
  const files = parts.filter((part) => typeof part === "object");
  const failed = result.isError === true;
  const text = [...texts, ...structured(result.structuredContent, texts, files)].join("\n");
  const reason = failed ? "The call failed, and the server gave no reason." : "";
  return { text: text || reason, failed, files, links: links.map(({ uri }) => uri) };
}

/** MCP leaves it to the client to fetch these. */
function isOnTheWeb(uri: string): boolean {
  return /^https?:\/\//i.test(uri);
}

function describe({ uri, name, title, mimeType, description }: Link): string {
  return [`Link to ${title ?? name}:`, uri, mimeType && `(${mimeType})`, description].filter(Boolean).join(" ");
}

function fileOf(resource: ReadResourceResult["contents"][number]): McpFile {
  const bytes = "blob" in resource ? Buffer.from(resource.blob, "base64") : Buffer.from(resource.text);
  return { name: resource.uri, mimeType: resource.mimeType, bytes };
}

/** Servers often repeat their text or their files in it, which the model need not read twice. */
function structured(value: unknown, texts: string[], files: McpFile[]): string[] {
  if (value === undefined || (value === null && texts.length > 0)) return [];
  const fields = Object.values(value ?? {});
  const isWrappedText = fields.length === 1 && texts.includes(fields[0] as string);
  const isItsJson = (text: string): unknown => unlessThrown(() => isDeepStrictEqual(JSON.parse(text), value));
  if (isWrappedText || texts.some(isItsJson)) return [];
  const encoded = new Set(files.map(({ bytes }) => bytes.toString("base64")));
  return [JSON.stringify(value, (_, part) => (part && encoded.has(part) ? "[a file of this result]" : part))];
}
