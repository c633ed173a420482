/** A model's name in the config and in chat: `<provider>/<id>`. The id may hold further slashes. */
export function refOf({ provider, id }: { provider: string; id: string }): string {
  return `${provider}/${id}`;
}

export function splitRef(ref: string): [provider: string, id: string] {
  const slash = ref.indexOf("/");
  return [ref.slice(0, slash), ref.slice(slash + 1)];
}
