import { getGlobalDispatcher, setGlobalDispatcher } from "undici";
import { onTestFinished } from "vitest";

/** Records how long each of this process's requests may wait for its headers or its body, by path. Not for concurrent tests. */
export function watchHttpWaits(): (path: RegExp) => number[] {
  const before = getGlobalDispatcher();
  const seen = [];
  setGlobalDispatcher(
    before.compose((dispatch) => (request, handler) => {
      seen.push(request);
      return dispatch(request, handler);
    }),
  );
  onTestFinished(() => setGlobalDispatcher(before));
  return (path) =>
    seen.filter((request) => path.test(request.path)).map((each) => Math.min(each.headersTimeout, each.bodyTimeout));
}
