// The rules that a cassette keeps, so that every command knows them and a reviewer sees them.

/** For each name, regular expressions as JavaScript writes them: `/\d+ms/i`. */
export type StoredPatterns = Record<string, string[]>

export interface Rules {
  masks?: StoredPatterns
  /** Body paths, and query parameters as `?name`. */
  ignore?: string[]
}

/** Throws if the text is no regular expression. The result finds every match. */
export function parsePattern(text: string): RegExp {
  const [, source, flags = ''] = /^\/(.+)\/([imsuv]*)$/s.exec(text) ?? []
  if (source === undefined) throw new SyntaxError('it must be written between slashes, as /\\d+ms/ is')
  return new RegExp(source, `${flags}g`)
}
