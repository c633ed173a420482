// What skill_install's url stands for, and who may read that.
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Core } from "../../../core/core.ts";
import { originalFolder } from "../../../core/inbox/attachments.ts";
import type { Input } from "../../../core/inbox/input.ts";
import type { Call } from "../../../core/tool.ts";
import { workspaceFor } from "../../../core/workspace-access.ts";
import { hostAndPath } from "../../../lib/git/address.ts";
import { routeTo } from "../../../lib/net/addresses.ts";
import { download } from "../../../lib/net/download.ts";
import { isWithin, realLocation } from "../../../lib/paths.ts";
import { explain } from "../../../lib/problem.ts";
import { MOST_DOWNLOADED_MB, type Source } from "./folder.ts";
import { alongRoute, gitSource, repositoryOf } from "./git.ts";
import { isZip, zipSource } from "./zip.ts";

type Parts = Core<"chat" | "workspace" | "team">;

const WHAT_TO_GIVE =
  "Give a link to a git repository or a zip, the name of a zip attached here, or a zip's workspace path.";

export async function sourceAt(
  core: Parts,
  written: string,
  call: Call,
  scratch: string,
  signal: AbortSignal,
): Promise<Source> {
  const { config, workspaces } = core;
  const { workDir } = workspaces.of(call.turn.conversation.scope);
  if (/^https?:\/\//i.test(written)) return fromLink(core, written, call, scratch, signal);
  const inputs = await core.inbox.recent(call.turn.conversation.id);
  const attached = await attachedZip(core, inputs, written, call);
  if (attached) return zipSource(attached);
  if (/^[\w-]+(\.[\w-]+)+(:\d+)?\//.test(written) && !existsSync(resolve(workDir, written)))
    return fromLink(core, written, call, scratch, signal);

  const path = written.startsWith("file:") ? fileURLToPath(written) : written;
  const remote = hostAndPath(path);
  const local = resolve(config.projectDir, path);
  if (call.person.tier !== "owner") {
    if (remote || (/^(file:|\/)/.test(written) && !/\.(zip|skill)$/i.test(written)))
      throw new Error(
        `Only the owner may install from a path on the bot's machine, or over ssh or git://. ${WHAT_TO_GIVE}`,
      );
  } else if (remote) {
    if (!/^(ssh|git):\/\/|^[\w.-]+@[\w.-]+:/.test(path)) throw new Error(WHAT_TO_GIVE);
    if (
      !inputs.some(
        ({ kind, text }) =>
          kind === "message" && text?.split(/[\s<>`"'#]+/).some((word) => word.replace(/[.,!?)]+$/, "") === path),
      )
    )
      throw new Error("Refused: an ssh or git:// address must be one that a person wrote in this conversation.");
    await routeTo(new URL(`http://${remote.host}`), config.web.allowRanges);
    return gitSource(path, undefined, scratch, { signal });
  } else if ([".git", "objects"].some((part) => existsSync(join(local, part)))) {
    const [real, ...writable] = await Promise.all([local, config.workDir, config.dataDir].map(realLocation));
    // Git would obey that repository's own settings.
    if (writable.some((folder) => isWithin(folder, real ?? local)))
      throw new Error("Agents can write in that repository. Give a zip of the skill's folder.");
    return gitSource(local, undefined, scratch, { signal });
  }
  const bytes = await workspaceFor(core, call)
    .then((workspace) => workspace.bytes(path, MOST_DOWNLOADED_MB * 2 ** 20))
    .catch((cause: unknown) => {
      throw new Error(`No such zip was attached here, and ${explain(cause).replace(/\.?$/, ".")} ${WHAT_TO_GIVE}`, {
        cause,
      });
    });
  return zipSource(bytes);
}

async function fromLink(
  { web, config }: Parts,
  written: string,
  call: Call,
  scratch: string,
  signal: AbortSignal,
): Promise<Source> {
  const link = new URL(await web.admit(written, call.turn));
  if (link.username || link.password)
    throw new Error("A link with a login in it is not used. Attach a zip of the skill.");
  const limits = { allowRanges: config.web.allowRanges, megabytes: MOST_DOWNLOADED_MB, signal };
  if (!/\.(zip|skill)$/i.test(link.pathname) && !(link.search && /zip|download/i.test(link.href))) {
    // Git follows no redirect, so this finds where the repository is.
    const { url, place } = repositoryOf(link);
    const { bytes, route } = await download(`${url}/info/refs?service=git-upload-pack`, limits);
    if (/^(001e# service=git-upload-pack|[\da-f]{40}\trefs\/)/.test(bytes.toString("latin1", 0, 100)))
      return gitSource(route.url.href.replace(/\/info\/refs(\?.*)?$/, ""), place, scratch, {
        ...alongRoute(route),
        signal,
      });
  }
  const { status, bytes } = await download(link.href, limits);
  if (isZip(bytes)) return zipSource(bytes);
  const answer = status === 200 ? "" : ` (the server answered ${status})`;
  throw new Error(`That link is neither a public git repository nor a zip${answer}. ${WHAT_TO_GIVE}`);
}

async function attachedZip(
  { config }: Parts,
  inputs: Partial<Input>[],
  name: string,
  { turn }: Call,
): Promise<Buffer | undefined> {
  const { file } =
    inputs
      .flatMap(({ enclosures = [] }) => enclosures)
      .find(({ label, file }) => file && [label, file].includes(name)) ?? {};
  const kept = file && join(config.dataDir, originalFolder(turn.conversation.id, file));
  const path = kept && ["file.zip", "file.skill"].map((each) => join(kept, each)).find(existsSync);
  return path ? readFile(path) : undefined;
}
