/** Computes once for each object, and keeps the result no longer than the object lives. */
export function memoize<Key extends object, Value extends object>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new WeakMap<Key, Value>();
  return (key) => known.get(key) ?? (known.set(key, compute(key)).get(key) as Value);
}
