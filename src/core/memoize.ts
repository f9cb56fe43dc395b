/** Caches a function's result for each key. The cache is emptied when it reaches `limit` entries. */
export function memoize<K, V>(compute: (key: K) => V, limit = Infinity): (key: K) => V {
  const cache = new Map<K, V>();
  return (key) => {
    let value = cache.get(key);
    if (value === undefined) {
      if (cache.size >= limit) cache.clear();
      value = compute(key);
      cache.set(key, value);
    }
    return value;
  };
}
