/** How a request fails on a connection that the server has closed. */
const CLOSED = ["UND_ERR_SOCKET", "ECONNRESET", "EPIPE"];
/** More than one of the connections that are kept open may be dead. */
const RESENDS = 2;

/**
 * llama.cpp closes a connection after a streamed answer without saying that it will, and the next request may be on it
 * already. Such a request is sent again at once. `fetch` rejects only before an answer begins, so none is repeated.
 */
export function resending(send: typeof fetch = fetch): typeof fetch {
  return async (url, init) => {
    for (let resent = 0; ; resent++) {
      try {
        return await send(url, init);
      } catch (error) {
        const { code = "" } = ((error as Error).cause ?? {}) as NodeJS.ErrnoException;
        if (resent === RESENDS || !CLOSED.includes(code)) throw error;
      }
    }
  };
}
