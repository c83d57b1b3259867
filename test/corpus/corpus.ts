import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

/** Real provider traffic. It is kept beside the checkout, or wherever CORPUS_DIR says. */
export const CORPUS = process.env.CORPUS_DIR ?? join(import.meta.dirname, '../../../shared/corpus')

const readAll = (folder) =>
  readdirSync(join(CORPUS, folder), { recursive: true })
    .filter((name) => name.endsWith('.json'))
    .sort()
    .map((name) => JSON.parse(readFileSync(join(CORPUS, folder, name), 'utf8')))

export const exchanges = () => readAll('exchanges')
export const conversations = () => readAll('conversations')

export const bodyBytes = (response) =>
  response.body_base64 ? Buffer.from(response.body_base64, 'base64') : Buffer.from(response.body ?? '')
