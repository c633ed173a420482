import { z } from "zod";

export const parameters = z.object({
  action: z.enum([
    "open",
    "look",
    "click",
    "type",
    "choose",
    "press",
    "scroll",
    "back",
    "upload",
    "download",
    "screenshot",
  ]),
  url: z.string().optional(),
  ref: z.string().optional(),
  text: z.string().min(0).optional(),
  secret: z.string().optional(),
  path: z.string().optional(),
});

export type Args = z.output<typeof parameters>;
