import { WIRES } from './registry.ts'

/** Other well-known providers, whose SDKs read a key of their own. */
const COMPATIBLE = [
  'AI_GATEWAY_API_KEY',
  'AZURE_API_KEY',
  'CEREBRAS_API_KEY',
  'COHERE_API_KEY',
  'DEEPINFRA_API_KEY',
  'DEEPSEEK_API_KEY',
  'FIREWORKS_API_KEY',
  'GROQ_API_KEY',
  'MISTRAL_API_KEY',
  'OPENROUTER_API_KEY',
  'PERPLEXITY_API_KEY',
  'TOGETHER_AI_API_KEY',
  'TOGETHER_API_KEY',
  'XAI_API_KEY',
]

/** The environment variables from which model SDKs read credentials. */
export const KEY_VARIABLES = [...new Set([...WIRES.flatMap((wire) => wire.client.keyVariables), ...COMPATIBLE])]
