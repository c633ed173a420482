export const BITS = {
  Administrator: 3n,
  ManageChannels: 4n,
  AddReactions: 6n,
  ViewChannel: 10n,
  SendMessages: 11n,
  ManageMessages: 13n,
  EmbedLinks: 14n,
  AttachFiles: 15n,
  ReadMessageHistory: 16n,
  ManageRoles: 28n,
  ManageWebhooks: 29n,
  ManageThreads: 34n,
  CreatePublicThreads: 35n,
  SendMessagesInThreads: 38n,
};

export type PermissionName = keyof typeof BITS;
