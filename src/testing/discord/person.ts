import { commandData, interact, type OptionValues } from "./interactions.ts";
import { createPost, createThread, directChannel, editChannel } from "./world/channels.ts";
import { deleteMessage, editMessage, postMessage } from "./world/messages.ts";
import {
  type Channel,
  ChannelType,
  type Interaction,
  InteractionType,
  type Message,
  type User,
} from "./world/records.ts";
import type { World } from "./world/world.ts";

export interface SayOptions {
  files?: { name: string; data: Buffer | string; contentType?: string }[];
  replyTo?: Message;
  forward?: Message;
  /** Fields of Discord's JSON, such as `embeds`, `components`, `poll` or `sticker_items`. */
  extra?: object;
}

/** Someone at a Discord client. Their permissions are not checked: that the bot checks them is for tests to show. */
export class Person {
  readonly id: string;
  readonly name: string;
  /** Put this in a message to mention them. */
  readonly mention: string;
  readonly #world: World;
  readonly #user: User;

  constructor(world: World, user: User) {
    this.id = user.id;
    this.name = user.name;
    this.mention = `<@${user.id}>`;
    this.#world = world;
    this.#user = user;
  }

  /** Their direct messages with the bot. */
  get dm(): Channel {
    return directChannel(this.#world, this.#user);
  }

  /** From now on the bot cannot write to them. */
  closeDm(): void {
    this.#world.closedToDirectMessages.add(this.#user);
  }

  say(channel: Channel, content: string, { files = [], replyTo, forward, extra }: SayOptions = {}): Message {
    const uploads = files.map((file) => ({ ...file, data: Buffer.from(file.data) }));
    const origin = { author: this.#user, replyTo, extra, forwarded: forward && { ...forward } };
    return postMessage(this.#world, channel, origin, { content, uploads });
  }

  edit(message: Message, content: string): void {
    editMessage(this.#world, message, { content });
  }

  delete(message: Message): void {
    deleteMessage(this.#world, message);
  }

  openThread(channel: Channel, name: string, options: { from?: Message; private?: boolean } = {}): Channel {
    const type = options.private ? ChannelType.privateThread : ChannelType.thread;
    return createThread(this.#world, this.#user, channel, { name, type }, options.from);
  }

  /** A new post in a forum. Its starter is told of first, or else once `lag` has resolved. */
  post(
    forum: Channel,
    name: string,
    content: string,
    options: { starterFirst?: boolean; lag?: Promise<unknown> } = {},
  ) {
    const { post, announce, start } = createPost(this.#world, this.#user, forum, { name });
    if (!options.starterFirst) announce();
    if (options.lag) void options.lag.then(() => start({ content }));
    else start({ content });
    if (options.starterFirst) announce();
    return post;
  }

  /** Gives a forum post exactly these tags, and so opens it if it is archived. */
  retag(post: Channel, ...names: string[]): void {
    const applied_tags = names.map((name) => post.parent?.tags?.find((tag) => tag.name === name)?.id ?? "");
    editChannel(this.#world, post, { applied_tags, archived: false });
  }

  /** With `stale`, the button may be one that an edit has since removed, as on a client that is behind. */
  async press(message: Message, label: string, { stale = false } = {}): Promise<Interaction> {
    const shown = (stale ? message.versions : [message]).flatMap(({ buttons }) => buttons.flat());
    const button = shown.findLast((it) => it.label === label && !it.disabled);
    if (!button) throw new Error(`No "${label}" button to press on "${message.content}".`);
    const data = { component_type: 2, custom_id: button.custom_id };
    return interact(this.#world, this.#user, { type: InteractionType.button, channel: message.channel, data, message });
  }

  /** Runs a slash command, given like "/roundtable schedule list". */
  async run(channel: Channel, command: string, options: OptionValues = {}): Promise<Interaction> {
    const data = commandData(this.#world, channel, command, options);
    return interact(this.#world, this.#user, { type: InteractionType.command, channel, data });
  }

  /** Fills in the modal that an interaction opened, with a text for each of its fields in order. */
  async submit({ modal, channel, original: message }: Interaction, ...texts: string[]): Promise<Interaction> {
    if (!modal) throw new Error("The bot opened no modal.");
    const components = modal.components.map((row, index) => ({
      type: 1,
      components: row.components.map(({ custom_id }) => ({ type: 4, custom_id, value: texts[index] ?? "" })),
    }));
    const data = { custom_id: modal.custom_id, components };
    return interact(this.#world, this.#user, { type: InteractionType.modal, channel, data, message });
  }

  /** The choices offered while they type the last of `options`. */
  async autocomplete(channel: Channel, command: string, options: OptionValues): Promise<Interaction["choices"]> {
    const data = commandData(this.#world, channel, command, options, Object.keys(options).at(-1));
    const { choices } = await interact(this.#world, this.#user, { type: InteractionType.autocomplete, channel, data });
    return choices;
  }
}
