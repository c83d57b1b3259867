// Which keys may get a dummy value in a run that could go live. With nothing to send it must start without any key,
// and yet a dummy must not hide a real one that the program would have found by itself.
import { existsSync, readFileSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { parseEnv } from 'node:util'
import { DUMMY_KEY, VENDORS } from './vendors.ts'

type Environment = NodeJS.ProcessEnv

/** By vendor, the signs that a program has a login which is in none of the key variables. */
const HAS_LOGIN: Record<string, (env: Environment) => unknown> = {
  anthropic: (env) => env.CLAUDE_CODE_OAUTH_TOKEN,
  bedrock: (env) =>
    Object.keys(env).some((name) =>
      /^AWS_(?:PROFILE|WEB_IDENTITY|CONTAINER_CRED|SHARED_CRED|CONFIG_FILE)/.test(name),
    ) || existsSync(join(env.HOME ?? homedir(), '.aws')),
}

const DOTENV_FILES = [
  '.env',
  '.env.local',
  '.env.test',
  '.env.test.local',
  '.env.development',
  '.env.development.local',
]

/** Those of `names` for which neither `env` nor a `.env` file has a key, under that name or another of its vendor's. */
export function missingKeys(names: readonly string[], env: Environment): string[] {
  // A loader of such files leaves a variable alone that is set already.
  const sources = [env, ...dotenvsFrom(resolve('.'))]
  const isSet = (name: string) => sources.some((source) => source[name] && source[name] !== DUMMY_KEY)
  return names.filter((name) => {
    const vendor = VENDORS.find(({ keyVariables }) => keyVariables.includes(name))
    return !(vendor?.keyVariables ?? [name]).some(isSet) && !HAS_LOGIN[vendor?.name ?? '']?.(env)
  })
}

function dotenvsFrom(folder: string): Environment[] {
  const here = DOTENV_FILES.flatMap((name): Environment[] => {
    try {
      const path = join(folder, name)
      // A Python environment is often a folder of that name, and a password manager's file is a pipe.
      return statSync(path).isFile() ? [parseEnv(readFileSync(path, 'utf8').replace(/^\ufeff/, ''))] : []
    } catch {
      return []
    }
  })
  return dirname(folder) === folder ? here : [...here, ...dotenvsFrom(dirname(folder))]
}
