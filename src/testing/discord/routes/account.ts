import { z } from "zod";
import { commandList, parse } from "../world/bodies.ts";
import { fail } from "../world/errors.ts";
import { permissionsOf } from "../world/permissions.ts";
import type { Command } from "../world/records.ts";
import { fill, guildJson, memberJson, roleJson, userJson } from "../world/wire.ts";
import type { World } from "../world/world.ts";
import type { Routes } from "./route.ts";

const MESSAGE_CONTENT_LIMITED = 1 << 19;

/** The bot, its application and the servers that it is in. */
export function accountRoutes(world: World): Routes {
  const { bot, people } = world;

  function application(): object {
    const flags = world.messageContent ? MESSAGE_CONTENT_LIMITED : 0;
    return {
      ...fill(null, "icon type team interactions_endpoint_url role_connections_verification_url"),
      ...fill(0, "approximate_user_install_count approximate_user_authorization_count explicit_content_filter"),
      ...{ description: "", verify_key: "", redirect_uris: [], eligible_oauth2_scopes: [] },
      ...{ id: bot.id, name: bot.name, owner: userJson(people.owner), flags, flags_new: String(flags) },
      approximate_guild_count: world.joined.length,
      ...world.options.portal,
    };
  }

  function commandsOf(body: unknown, application_id: string, guild_id?: string): Command[] {
    if (application_id !== bot.id) fail("missingAccess");
    const common = { application_id, guild_id, version: world.nextId(), default_member_permissions: null };
    return parse(commandList(100), body).map((command) => ({ ...common, ...command, id: world.nextId() }));
  }

  return {
    "GET /gateway/bot": () => {
      const session_start_limit = { total: 1000, remaining: 1000, reset_after: 86_400_000, max_concurrency: 1 };
      return { url: world.origin.replace("http", "ws"), shards: 1, session_start_limit };
    },
    "GET /users/@me": () => ({ ...userJson(bot), mfa_enabled: false, locale: "en-US" }),
    "GET /users/@me/guilds": () =>
      world.joined.map((guild) => {
        const permissions = String(permissionsOf(bot, guild));
        return { id: guild.id, name: guild.name, permissions, owner: false, icon: null, banner: null, features: [] };
      }),
    "GET /users/:user": (_, id) => userJson(world.user(id)),
    "GET /oauth2/applications/@me": application,
    "GET /applications/@me": application,
    "PATCH /applications/@me": ({ body }) => {
      const { flags } = parse(z.object({ flags: z.int() }), body);
      world.messageContent = (flags & MESSAGE_CONTENT_LIMITED) !== 0;
      return application();
    },
    "GET /guilds/:guild": (_, id) => ({
      ...guildJson(world.guild(id), people.owner),
      mfa_level: Number(world.options.requiresTwoFactor ?? false),
    }),
    "GET /guilds/:guild/roles": (_, id) => world.guild(id).roles.map(roleJson),
    "GET /guilds/:guild/members/:user": (_, guildId, userId) => {
      const guild = world.guild(guildId);
      return guild.members.has(userId) ? memberJson(guild, world.user(userId)) : fail("unknownMember");
    },
    "PUT /applications/:application/commands": ({ body }, application_id) => {
      world.globalCommands = commandsOf(body, application_id);
      return world.globalCommands;
    },
    "PUT /applications/:application/guilds/:guild/commands": ({ body }, application_id, guild_id) => {
      const guild = world.guild(guild_id);
      guild.commands = commandsOf(body, application_id, guild_id);
      return guild.commands;
    },
  };
}
