import { fromMemory } from './floor.js'

export const replay = fromMemory((events) => events)
