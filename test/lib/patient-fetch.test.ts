import { Agent, getGlobalDispatcher, setGlobalDispatcher } from "undici";
import { expect, onTestFinished, test } from "vitest";
import { patientFetch } from "../../src/lib/patient-fetch.ts";
import { MINUTE } from "../../src/lib/time.ts";
import { listenOnLoopback } from "../../src/testing/common/loopback.ts";

test("a patient request outlasts the dispatcher's waits for the headers and for the body", async () => {
  const before = getGlobalDispatcher();
  setGlobalDispatcher(new Agent({ headersTimeout: 1, bodyTimeout: 1 }));
  const { server, origin, close } = await listenOnLoopback();
  onTestFinished(() => close().finally(() => setGlobalDispatcher(before)));
  const paths = ["/headers", "/body"];
  const released = Promise.withResolvers();
  server.on("request", async (request, response) => {
    if (request.url === "/body") response.flushHeaders();
    await released.promise;
    response.end("Late.");
  });
  const read = (send) =>
    Promise.all(
      paths.map((path) =>
        send(origin + path)
          .then((answer) => answer.text())
          .catch(({ cause }) => cause.code),
      ),
    );

  const patient = read(patientFetch(10 * MINUTE));
  expect(await read(fetch)).toEqual([expect.stringMatching(/HEADERS_TIMEOUT/), expect.stringMatching(/_TIMEOUT/)]);
  released.resolve();
  expect(await patient).toEqual(["Late.", "Late."]);
});
