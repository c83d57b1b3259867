// The hand-written agent as a program. Its arguments are the bugs to have.
import { agent } from './agent.ts'

// A promise that never settles would let Node exit.
const alive = setInterval(() => {}, 1000)
const bugs = Object.fromEntries(process.argv.slice(2).map((bug) => [bug, true]))
console.log(await agent(process.env.OPENAI_BASE_URL, bugs), process.env.RESPOOL_URL)
clearInterval(alive)
