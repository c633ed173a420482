import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { Slots } from "../../../src/core/usage/slots.ts";

const { signal } = new AbortController();

test("conversations that each keep asking get a provider's slot in turn", async () => {
  const slots = new Slots(1);
  const served = [];
  const converse = async (name) => {
    for (let call = 0; call < 3; call++) {
      const release = await slots.take("local", signal);
      served.push(name);
      await setImmediate();
      release();
    }
  };
  await Promise.all(["a", "b", "c"].map(converse));
  expect(served.join("")).toBe("abcabcabc");
});

test("a full provider holds up no other, and a wait that is given up keeps no slot", async () => {
  const slots = new Slots(1);
  const release = await slots.take("local", signal);
  const stop = new AbortController();
  const stopped = slots.take("local", stop.signal);
  let granted = false;
  const next = slots.take("local", signal).then(() => {
    granted = true;
  });
  await slots.take("hosted", signal);
  stop.abort(new Error("Stopped"));
  await expect(stopped).rejects.toThrow("Stopped");
  await setImmediate();
  expect(granted).toBe(false);
  release();
  await next;
});
