/**
 * The same response, with its body passed on in batches: what arrives is held for `holdMs()`, or until the body ends.
 * A provider's client spends more on each chunk of a stream than on the tokens in it.
 */
export function batched(response: Response, holdMs: () => number): Response {
  if (!response.ok || !response.body) return response;
  const reader = response.body.getReader();
  const held: Uint8Array[] = [];
  let timer: NodeJS.Timeout | undefined;
  let due = Promise.withResolvers<void>();

  async function collect(): Promise<void> {
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      held.push(next.value);
      if (holdMs() === 0) due.resolve();
      else timer ??= setTimeout(due.resolve, holdMs());
    }
  }

  const collected = collect();
  const ended = collected.catch(() => {});
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      await Promise.race([due.promise, ended]);
      clearTimeout(timer);
      timer = undefined;
      due = Promise.withResolvers();
      // What came before a failure is passed on before it.
      if (held.length > 0) controller.enqueue(Buffer.concat(held.splice(0)));
      else await collected.then(() => controller.close());
    },
    cancel: (reason) => reader.cancel(reason),
  });
  return new Response(body, response);
}
