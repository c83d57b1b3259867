import { crc32 } from 'node:zlib'

/** Eight hexadecimal digits that change when the content does. */
export const checksumOf = (content: string | Uint8Array): string => crc32(content).toString(16).padStart(8, '0')

/**
 * Names the texts that a file refers to from elsewhere: `delta-3fa1`. A name comes from its text and not from a counter,
 * so it stays the same when other entries come and go, and two branches give one text the same name.
 */
export class ContentNames {
  readonly #texts = new Map<string, string>()

  nameOf(text: string, prefix: string): string {
    for (let salt = ''; ; salt += ' ') {
      const name = `${prefix}-${checksumOf(salt + text).slice(0, 4 + salt.length)}`
      if (!this.#texts.has(name)) this.#texts.set(name, text)
      if (this.#texts.get(name) === text) return name
    }
  }
}
