/** Remembers what `work` gave for an object, for as long as that object lives. */
export function remembered<Key extends object, Value>(work: (key: Key) => Value): (key: Key) => Value {
  const values = new WeakMap<Key, Value>();
  return (key) => {
    let value = values.get(key);
    if (value === undefined) values.set(key, (value = work(key)));
    return value;
  };
}
