import type { Conversation } from "../../../core/chat/conversations.ts";
import { type CommandReply, isCommandLine } from "../../../core/commands.ts";
import type { Core } from "../../../core/core.ts";
import { keepChatFile } from "../../../core/inbox/chat-files.ts";
import type { Attachment } from "../../../core/inbox/input.ts";
import { accept, pastLimit } from "../../../core/inbox/intake.ts";
import { archivedReason } from "../../../core/team/rules.ts";
import { plain } from "../../../lib/text/fence.ts";
import type { Viewer } from "./viewer.ts";
import type { ReplyView } from "./views.ts";

export async function chatWith({ team, conversations }: Core, name: string): Promise<Conversation> {
  return conversations.home((await team.lookUp(name)).name);
}

/** Takes a message, with `message` for its id, or runs a command. */
export async function write(
  { app, owner }: Viewer,
  name: string,
  message: string,
  text: string,
  uploads: File[],
): Promise<ReplyView> {
  const { core, commands } = app;
  const conversation = await chatWith(core, name);
  if (isCommandLine(text)) {
    if (uploads.length > 0) throw new Error("A command takes no files. Remove them, or send them with a message.");
    const help = commands.all.map((each) => `- \`/${each.name}\` ${plain(each.description)}`).sort();
    if (text === "/help") return { text: help.join("\n") };
    return answerOf(await commands.runLine(text.slice(1), { person: owner, conversation, channel: "" }));
  }
  if (!text && uploads.length === 0) throw new Error("Write something, or attach a file.");
  if ((await core.team.lookUp(name)).archived) throw new Error(archivedReason(name));
  const at = core.clock();
  const refusal = await pastLimit(core, conversation.id, owner, at);
  if (refusal) throw new Error(refusal);
  const files: Attachment[] = [];
  for (const [index, upload] of uploads.entries()) {
    const { name, size, type } = upload;
    const id = `${message}-${index}`;
    const uploaded = await keepChatFile(core.config.dataDir, conversation.id, id, {
      name,
      bytes: await upload.bytes(),
    });
    files.push({ id, name, size, contentType: type || null, url: "", uploaded, fromOwner: true });
  }
  await accept(core, conversation.id, owner, { text, message, at, files });
  return { text: "" };
}

export async function press(viewer: Viewer, button: string, id?: string): Promise<ReplyView> {
  const { app, owner } = viewer;
  const conversation = id ? await viewer.conversation(id) : undefined;
  return answerOf(await app.commands.press(button, { person: owner, conversation, channel: "" }));
}

async function answerOf({ text, buttons, picture }: CommandReply): Promise<ReplyView> {
  const file = await picture?.();
  return { text, buttons, picture: file && `data:image/png;base64,${Buffer.from(file).toString("base64")}` };
}
