const ERRORS = {
  unauthorized: [401, 0, "401: Unauthorized"],
  unknownRoute: [404, 0, "404: Not Found"],
  unknownChannel: [404, 10003, "Unknown Channel"],
  unknownGuild: [404, 10004, "Unknown Guild"],
  unknownMember: [404, 10007, "Unknown Member"],
  unknownMessage: [404, 10008, "Unknown Message"],
  unknownUser: [404, 10013, "Unknown User"],
  unknownWebhook: [404, 10015, "Unknown Webhook"],
  unknownInteraction: [404, 10062, "Unknown interaction"],
  unknownTag: [400, 10087, "Unknown Tag"],
  tooManyWebhooks: [400, 30007, "Maximum number of webhooks reached (15)"],
  tooManyChannels: [400, 30013, "Maximum number of server channels reached (500)"],
  tooLarge: [413, 40005, "Request entity too large"],
  alreadyAcknowledged: [400, 40060, "Interaction has already been acknowledged."],
  missingAccess: [403, 50001, "Missing Access"],
  notTheAuthor: [403, 50005, "Cannot edit a message authored by another user"],
  emptyMessage: [400, 50006, "Cannot send an empty message"],
  directMessagesClosed: [403, 50007, "Cannot send messages to this user"],
  missingPermissions: [403, 50013, "Missing Permissions"],
  wrongChannelType: [400, 50024, "Cannot execute action on this channel type"],
  forumsOff: [400, 50024, "Cannot execute action on this channel type"],
  invalidToken: [401, 50027, "Invalid Webhook Token"],
  invalidForm: [400, 50035, "Invalid Form Body"],
  threadArchived: [400, 50083, "Thread is archived"],
  twoFactorRequired: [403, 60003, "Two factor is required for this operation"],
  threadExists: [400, 160004, "A thread has already been created for this message"],
  threadLocked: [403, 160005, "Thread is locked"],
} as const;

export class DiscordError extends Error {
  readonly status: number;
  readonly code: number;
  /** The request itself was wrong, as opposed to meeting a missing object or permission. */
  readonly isRefusal: boolean;

  constructor(kind: keyof typeof ERRORS, detail?: string) {
    const [status, code, message] = ERRORS[kind];
    super(detail ? `${message}: ${detail}` : message);
    this.status = status;
    this.code = code;
    this.isRefusal =
      (status === 400 && kind !== "forumsOff") ||
      ["tooLarge", "unknownRoute", "unknownInteraction", "notTheAuthor"].includes(kind);
  }
}

export function fail(kind: keyof typeof ERRORS, detail?: string): never {
  throw new DiscordError(kind, detail);
}
