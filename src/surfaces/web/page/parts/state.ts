import { useEffect, useState } from "preact/hooks";

/** A value that any part of the page can follow. */
export class Shared<Value> {
  readonly #listeners = new Set<() => void>();
  value: Value;

  constructor(value: Value) {
    this.value = value;
  }

  set(value: Value): void {
    this.value = value;
    for (const listener of this.#listeners) listener();
  }

  listen(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}

export function useShared<Value>(shared: Shared<Value>): Value {
  const [, setSeen] = useState(shared.value);
  useEffect(() => {
    setSeen(shared.value);
    return shared.listen(() => setSeen(shared.value));
  }, [shared]);
  return shared.value;
}

/** State that outlasts a reload, and a sign-in. `undefined` discards it. The key must not change. */
export function useDraft<Value>(key: string): [Value | undefined, (value: Value | undefined) => void] {
  const [draft, setDraft] = useState<Value | undefined>(
    () => JSON.parse(localStorage.getItem(key) ?? "null") ?? undefined,
  );
  function keep(value: Value | undefined): void {
    setDraft(value);
    if (value === undefined) localStorage.removeItem(key);
    else localStorage.setItem(key, JSON.stringify(value));
  }
  return [draft, keep];
}
