// What a vendor's own SDK makes of a reply that is already at hand. Nothing is sent anywhere.
import { anthropicBedrockSession, cohereSession, interactionsSession } from './official.ts'

const reading =
  (session) =>
  ({ headers, body }) => {
    const stream = !headers.get('content-type').includes('json')
    const fetch = async () => new Response(body, { headers })
    return session({ baseUrl: 'http://127.0.0.1', prompt: 'Hi', stream, fetch }).ask()
  }

export const READERS = {
  cohere: reading(cohereSession),
  'bedrock-invoke': reading(anthropicBedrockSession),
  'gemini-interactions': reading(interactionsSession),
}
