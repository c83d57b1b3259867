/** `compute`, run once for each object. The result is kept for as long as the object is. */
export function oncePerObject<Key extends object, Result>(compute: (key: Key) => Result): (key: Key) => Result {
  const results = new WeakMap<Key, Result>()
  return (key) => {
    let result = results.get(key)
    if (result === undefined && !results.has(key)) {
      result = compute(key)
      results.set(key, result)
    }
    return result as Result
  }
}

/** `compute`, run once for each text. The results are kept for as long as the returned function is. */
export function oncePerText<Result>(compute: (text: string) => Result): (text: string) => Result {
  const results = new Map<string, Result>()
  return (text) => {
    if (!results.has(text)) results.set(text, compute(text))
    return results.get(text) as Result
  }
}
