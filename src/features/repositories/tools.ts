import { z } from "zod";
import type { Core } from "../../core/core.ts";
import { type TurnTool, turnTool } from "../../core/tool.ts";
import { isBranchName } from "../../lib/git/address.ts";

export function repositoryTools(core: Core<"chat" | "workspace">): TurnTool[] {
  const work = () => import("./work.ts");
  const branch = z.string().refine(isBranchName, "not a branch's name. Write it like fix/login-form.");
  const place = z.object({
    repository: z.enum(Object.keys(core.config.repositories)),
    folder: z
      .string()
      .refine(
        (name) => /^\w[\w.-]{0,99}$/.test(name),
        "not a folder's name. Use letters, digits, ., - and _, with no slash.",
      )
      .optional(),
  });

  const checkout = turnTool({
    name: "repository_checkout",
    description:
      "Get a git checkout of a repository into the workspace, or bring it up to date. folder is the repository's name by default; use another if a teammate is working in that one.",
    parameters: place,
    effects: { changes: "outside", counted: ["fetched", "checkout"] },
    step: ({ repository }) => ["Fetching", repository],
    run: async (args, call) => (await work()).checkOut(core, args, call),
  });

  // By its id, so that whatever is committed while the card is open, the go-ahead is for what the card showed.
  const commit = z
    .string()
    .refine((id) => /^[0-9a-f]{7,40}$/.test(id), "not a commit's id. Give what git rev-parse HEAD shows.");
  const parameters = place.extend({ commit, branch, title: z.string().optional(), body: z.string().optional() });
  const previews = new WeakMap<object, string>();
  const push = turnTool({
    name: "repository_push",
    description:
      "Push a commit of a checkout, by its id, to a branch other than the default one, after a go-ahead. With title, it also opens or updates the pull request on GitHub.",
    parameters,
    consequential: true,
    effects: { counted: ["pushed", "commit"], irreversible: "The push" },
    step: ({ branch }) => ["Pushing", branch],
    async hold(args, call) {
      const { reason, preview } = await (await work()).preparePush(core, args, call);
      previews.set(args, preview);
      return reason;
    },
    preview: async (args) => previews.get(args) ?? "",
    run: async (args, call) => (await work()).push(core, args, call),
  });
  return [checkout, push];
}
