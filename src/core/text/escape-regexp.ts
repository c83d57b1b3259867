/** A pattern's source that matches `text` itself. Node 22 lacks `RegExp.escape`, which would also hide its letters. */
export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
