// What every client is asked to do.
export const apiKey = 'test'
export const model = 'scripted'
export const system = 'You report the weather.'

export const weather = {
  name: 'weather',
  description: 'Gives the weather in a city.',
  parameters: { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] },
  execute: ({ city }) => `Snow in ${city}`,
}
