// Tells whether a test has awaited an assertion. A runner chains its own step to the promise that a matcher returns,
// and gives the test the result, so the question is about the whole chain:
//
//   matcher's promise ─ .then(throwIfFailed) ─ await
//
// `await` is the step that passes both handlers, as do `Promise.all` and a test that returns the promise.

/** An assertion that a test has begun. */
export class Assertion<T> {
  readonly name: string
  /** What the matcher returns. */
  readonly promise: Promise<T>
  isAwaited = false
  /** The end of the chain, which rejects if the assertion fails. */
  #last: Promise<unknown>

  constructor(name: string, result: Promise<T>) {
    this.name = name
    this.#last = result
    this.promise = this.#followed(result)
  }

  /** What it fails with, once it is known. */
  get error(): Promise<unknown> {
    return this.#last.then(
      () => undefined,
      (error) => error,
    )
  }

  #followed<U>(promise: Promise<U>): Promise<U> {
    this.#last = promise
    // The test's own failure reports it, and not an unhandled rejection that names no test.
    promise.catch(() => {})
    const followed: Promise<U> = {
      // biome-ignore lint/suspicious/noThenProperty: `await` would not call the `then` of a real promise.
      then: (onValue, onError) => {
        this.isAwaited ||= Boolean(onValue && onError)
        const next = promise.then(onValue, onError)
        return this.isAwaited ? next : this.#followed(next)
      },
      catch: (onError) => followed.then(undefined, onError),
      finally: (last) => this.#followed(promise.finally(last)),
      [Symbol.toStringTag]: 'Promise',
    }
    return followed
  }
}
