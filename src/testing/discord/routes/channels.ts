import { channelBody, overwriteBody, parse } from "../world/bodies.ts";
import {
  childrenOf,
  createChannel,
  createPost,
  createThread,
  deleteChannel,
  directChannel,
  editChannel,
} from "../world/channels.ts";
import { fail } from "../world/errors.ts";
import { bitsOf, can, permissionsOf } from "../world/permissions.ts";
import { type Channel, ChannelType, type Guild, isThread, type Overwrite } from "../world/records.ts";
import { channelJson, madeAt } from "../world/wire.ts";
import type { World } from "../world/world.ts";
import { draftOf, type Routes } from "./route.ts";

export function channelRoutes(world: World): Routes {
  const { bot } = world;

  function manageable(id: string): Channel {
    return world.channel(id, isThread(world.channel(id)) ? "ManageThreads" : "ManageChannels");
  }

  /** A bot may allow or deny only what it has itself. */
  function checkGrantable(guild: Guild | undefined, overwrites: Overwrite[]): void {
    const lacking = ~permissionsOf(bot, guild ?? fail("wrongChannelType"));
    if (overwrites.some(({ allow, deny }) => (BigInt(allow) | BigInt(deny)) & lacking)) fail("missingPermissions");
  }

  function setOverwrites(id: string, permission_overwrites: Overwrite[], written = permission_overwrites): void {
    const channel = world.channel(id, "ManageRoles");
    checkGrantable(channel.guild, written);
    editChannel(world, channel, { permission_overwrites });
  }

  return {
    "GET /guilds/:guild/channels": (_, id) => {
      const channels = world.channelsOf(world.guild(id));
      return channels.filter((channel) => !isThread(channel) && can(bot, "ViewChannel", channel)).map(channelJson);
    },
    "POST /guilds/:guild/channels": ({ body }, id) => {
      const guild = world.guild(id);
      const wanted = parse(channelBody, body);
      if (!(permissionsOf(bot, guild) & bitsOf(["ManageChannels"]))) fail("missingPermissions");
      world.checkTwoFactor(["ManageChannels"]);
      if (wanted.type === ChannelType.forum && world.options.forums === false) fail("forumsOff");
      checkGrantable(guild, wanted.permission_overwrites ?? []);
      return channelJson(createChannel(world, guild, wanted));
    },
    "GET /channels/:channel": (_, id) => channelJson(world.channel(id)),
    "PATCH /channels/:channel": ({ body }, id) => {
      const { permission_overwrites, ...changes } = parse(channelBody.partial(), body);
      const known = world.channel(id);
      const [maker] = known.members;
      // Anyone may unarchive a thread, and its maker may change it.
      const channel = isThread(known) && (maker === bot || changes.archived === false) ? known : manageable(id);
      if (channel.locked && !can(bot, "ManageThreads", channel)) fail("threadLocked");
      if (channel.archivedAt && changes.archived !== false) fail("threadArchived");
      if (permission_overwrites) setOverwrites(id, permission_overwrites);
      return channelJson(editChannel(world, channel, changes));
    },
    "DELETE /channels/:channel": (_, id) => channelJson(deleteChannel(world, manageable(id))),
    "PUT /channels/:channel/permissions/:target": ({ body }, channelId, id) => {
      const others = world.channel(channelId).overwrites.filter((overwrite) => overwrite.id !== id);
      const written = { ...parse(overwriteBody, body), id };
      setOverwrites(channelId, [...others, written], [written]);
    },
    "POST /channels/:channel/typing": (_, id) => {
      world.channel(id).typing.push(world.now());
    },
    "POST /users/@me/channels": ({ body }) => {
      const { recipient_id } = body as { recipient_id: string };
      return channelJson(directChannel(world, world.user(recipient_id)));
    },

    "POST /channels/:channel/threads": (call, id) => {
      const { body } = call;
      if (world.channel(id).type === ChannelType.forum) {
        const draft = draftOf({ ...call, body: (body as { message?: object }).message });
        const { post, announce, start } = createPost(
          world,
          bot,
          world.channel(id, "SendMessages"),
          parse(channelBody, body),
        );
        announce();
        start(draft);
        return channelJson(post);
      }
      const wanted = { type: ChannelType.privateThread, ...parse(channelBody, body) };
      return channelJson(createThread(world, bot, world.channel(id, "CreatePublicThreads"), wanted));
    },
    "POST /channels/:channel/messages/:message/threads": ({ body }, channelId, messageId) => {
      const parent = world.channel(channelId, "CreatePublicThreads");
      const { name } = parse(channelBody, body);
      return channelJson(createThread(world, bot, parent, { name }, world.message(parent, messageId)));
    },
    "GET /guilds/:guild/threads/active": (_, id) => {
      const active = world.channelsOf(world.guild(id)).filter((it) => isThread(it) && !it.archivedAt);
      const threads = active.filter((thread) => can(bot, "ViewChannel", thread)).map(channelJson);
      return { threads, members: [], has_more: false };
    },
    "GET /channels/:channel/threads/archived/public": ({ query }, id) => {
      const before = Date.parse(query.get("before") ?? "") || Number.POSITIVE_INFINITY;
      const limit = Number(query.get("limit") ?? 50);
      const archived = childrenOf(world, world.channel(id, "ReadMessageHistory"))
        .filter(({ type, archivedAt }) => type === ChannelType.thread && archivedAt && archivedAt < before)
        .sort((a, b) => Number(b.archivedAt) - Number(a.archivedAt));
      return { threads: archived.slice(0, limit).map(channelJson), members: [], has_more: archived.length > limit };
    },
    "GET /channels/:channel/users/@me/threads/archived/private": ({ query }, id) => {
      const before = BigInt(query.get("before") ?? world.nextId());
      const limit = Number(query.get("limit") ?? 50);
      const joined = childrenOf(world, world.channel(id, "ReadMessageHistory"))
        .filter((it) => it.type === ChannelType.privateThread && it.archivedAt && it.members.has(bot))
        .filter((it) => BigInt(it.id) < before)
        .reverse();
      return { threads: joined.slice(0, limit).map(channelJson), members: [], has_more: joined.length > limit };
    },
    "GET /channels/:thread/thread-members/:user": (_, id, user_id) => {
      if (!world.channel(id).members.has(world.user(user_id))) fail("unknownMember");
      return { id, user_id, join_timestamp: madeAt(id), flags: 0 };
    },
  };
}
