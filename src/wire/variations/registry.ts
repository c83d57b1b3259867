// Every wire's variations. This list is apart from wire/registry.ts so that only harness checks load them.
// Its type makes the compiler ask for a line for each wire.
import { anthropicVariations } from '../providers/anthropic/variations.ts'
import { converseVariations } from '../providers/bedrock-converse/variations.ts'
import { invokeVariations } from '../providers/bedrock-invoke/variations.ts'
import { cohereVariations } from '../providers/cohere/variations.ts'
import { geminiVariations } from '../providers/gemini/variations.ts'
import { interactionsVariations } from '../providers/gemini-interactions/variations.ts'
import { ollamaVariations } from '../providers/ollama/variations.ts'
import { chatVariations } from '../providers/openai-chat/variations.ts'
import { responsesVariations } from '../providers/openai-responses/variations.ts'
import { gatewayVariations } from '../providers/vercel-gateway/variations.ts'
import type { WireName } from '../registry.ts'
import type { WireVariations } from './contract.ts'

export const VARIATIONS: Record<WireName, WireVariations> = {
  'openai-chat': chatVariations,
  'openai-responses': responsesVariations,
  anthropic: anthropicVariations,
  gemini: geminiVariations,
  'bedrock-converse': converseVariations,
  'bedrock-invoke': invokeVariations,
  ollama: ollamaVariations,
  'vercel-gateway': gatewayVariations,
  cohere: cohereVariations,
  'gemini-interactions': interactionsVariations,
}

const QUIRKS = Object.values(VARIATIONS).flatMap(({ quirks }) => quirks)

export const QUIRK_NAMES = [...new Set(QUIRKS.map(({ name }) => name))]
export const PROVIDERS = [...new Set(QUIRKS.flatMap(({ providers }) => providers))].sort()

const ALIASES = new Map([
  ['amazon', 'bedrock'],
  ['amazonbedrock', 'bedrock'],
  ['aws', 'bedrock'],
  ['awsbedrock', 'bedrock'],
  ['azureopenai', 'azure'],
  ['bedrockmantle', 'bedrock'],
  ['claude', 'anthropic'],
  ['dashscope', 'alibaba'],
  ['geminicompat', 'gemini'],
  ['google', 'gemini'],
  ['googlegemini', 'gemini'],
  ['googlevertex', 'vertex'],
  ['grok', 'xai'],
  ['hf', 'huggingface'],
  ['qwen', 'alibaba'],
  ['vercel', 'vercelgateway'],
  ['zhipu', 'zai'],
])

const bare = (name: string) => name.toLowerCase().replace(/[^a-z\d]/g, '')

/** The provider or quirk that a name means, however it is capitalised or punctuated: "Mistral AI", "llama_cpp". */
export function providerOrQuirk(name: string): string | undefined {
  const keys = [bare(name), bare(name).replace(/(ai|cloud)$/, '')].map((key) => ALIASES.get(key) ?? key)
  return [...PROVIDERS, ...QUIRK_NAMES].find((known) => keys.includes(bare(known)))
}
