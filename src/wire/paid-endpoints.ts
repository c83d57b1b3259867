// The endpoints at which a model is paid for, besides those that a wire reads. Each is known in one of three ways:
//
//   POST /v1/images/generations         by its path, which no app has for another purpose
//   POST api.deepgram.com/v1/listen     by its host
//   POST /v1/batches                    by the rest of the request, since an app may have this route too
//
// model-traffic.ts weighs that last kind.

import { afterApiBase, anyOf, type PathPattern } from './model/endpoints.ts'
import { LIVE_PATH } from './sockets/protocols.ts'

const endingIn = (...patterns: RegExp[]) => new RegExp(`(?:${anyOf(patterns)})/?$`)

export const EMBEDDING_PATH = endingIn(
  /\/(?:multimodal|contextualized)?embeddings/,
  /\/api\/embed|\/ai\/embedding-model/,
  /:(?:batchE|e)mbedContents?/,
)

/** Counting is free, but an agent acts on the count as on a model's answer. */
export const TOKEN_COUNT_PATH = endingIn(/\/count[_-]tokens|\/responses\/input_tokens|:(?:count|compute)Tokens/)

export const DISTINCTIVE_PATHS = [
  EMBEDDING_PATH,
  TOKEN_COUNT_PATH,
  LIVE_PATH,
  afterApiBase(
    /images\/(?:generations|edits|variations)|videos\/generations/,
    /audio\/(?:speech|transcriptions|translations)/,
  ),
  endingIn(
    // Plain completions, which include Mistral's `fim` and `agents`
    /\/completions|\/v1\/complete|\/responses\/compact/,
    // Anthropic's batches, and the runs of OpenAI's assistants. LangGraph's own server has threads and runs too.
    /\/v1\/messages\/batches|\/threads\/thread_\w+\/runs(?:\/\w+\/submit_tool_outputs)?/,
    // Google
    /\/(?:models|endpoints)\/[^/]+:predict|:(?:rawPredict|streamRawPredict|predictLongRunning|serverStreamingPredict)/,
    /:(?:batchGenerateContent|asyncBatchEmbedContent|generateAnswer)|\/batchPredictionJobs/,
    // Bedrock's models, guardrails and agents
    /\/model\/.+\/invoke(?:-with-\w+-stream)?|\/async-invoke|\/model-invocation-job/,
    /\/guardrail\/.+\/version\/\w+\/apply|\/guardrail-checks\/invoke/,
    /\/agentAliases\/\w+\/sessions\/[^/]+\/text|\/retrieveAndGenerate(?:Stream)?/,
    // SageMaker, Databricks and AgentCore. A Lambda function has `invocations` too, and is no model.
    /\/(?:(?:serving-)?endpoints|runtimes)\/[^/]+\/(?:async-)?invocations(?:-response-stream)?/,
    // Vercel's AI Gateway, Workers AI and DashScope
    /\/v\d+\/ai\/(?:[a-z]+-model(?:\/start)?|batch\/start)/,
    /\/ai\/run\/(?:@|%40).+/,
    /\/api\/v1\/services\/(?:aigc|embeddings|rerank)\/.+/,
  ),
]

/** Vendors whose paths are plain words, or the names of models. Without a `path`, every POST is a call. */
export const MODEL_HOSTS: { host: RegExp; path?: RegExp }[] = [
  { host: /^(?:router|api-inference)\.huggingface\.co$|\.endpoints\.huggingface\.cloud$/ },
  { host: /^(?:queue\.)?fal\.run$|^api\.stability\.ai$|^api\.(?:\w+\.)?bfl\.ai$|\.pollinations\.ai$/ },
  { host: /^api\.replicate\.com$/, path: /\/predictions$/ },
  { host: /^api\.dev\.runwayml\.com$/, path: /_to_|_upscale$/ },
  { host: /^api\.(?:\w+\.)*elevenlabs\.io$/, path: /^\/v1\/(?:\w+-to-\w+|sound-generation|music|dubbing)\b/ },
  { host: /^api\.(?:\w+\.)?deepgram\.com$/, path: /^\/v\d\/(?:listen|speak|read)$/ },
  { host: /^api\.(?:\w+\.)?assemblyai\.com$/, path: /^\/v2\/transcript$|^\/lemur\// },
  { host: /^api\.cartesia\.ai$/, path: /^\/(?:tts|stt)\b/ },
]

export interface AmbiguousEndpoint {
  path: PathPattern
  /** Members of the body that, like `model`, show the request to be for a model. */
  members?: string[]
  /** Only the body counts, since another vendor has a free endpoint at the same path. */
  needsBody?: true
}

/** Endpoints whose paths are ordinary words. */
export const AMBIGUOUS_ENDPOINTS: AmbiguousEndpoint[] = [
  { path: afterApiBase(/batches|batch\/jobs|embed-jobs/), members: ['input_file_id', 'input_files'] },
  { path: afterApiBase(/videos(?:\/(?:edits|extensions|[^/]+\/remix))?/), members: ['prompt'] },
  { path: afterApiBase(/(?:chat\/)?moderations/), members: ['input'] },
  { path: afterApiBase(/rerank(?:ing)?/), members: ['documents', 'texts'] },
  { path: afterApiBase(/threads\/(?:[^/]+\/)?runs/), members: ['assistant_id'] },
  { path: afterApiBase(/(?:chat\/)?classifications|classify|decisions|ocr|parse|summarize/) },
  { path: afterApiBase(/chat|embed|generate|interactions|invocations/) },
  // Agents that the vendor runs, and work that it bills by the token
  { path: afterApiBase(/agents\/sessions|(?:agents\/)?sessions\/[^/]+\/events|realtime\/calls/) },
  { path: afterApiBase(/fine_tuning\/(?:jobs|alpha\/graders\/run)|evals\/[^/]+\/runs|tuningJobs|cachedContents/) },
  // Mistral's conversations call a model. OpenAI's only store items.
  { path: afterApiBase(/conversations(?:\/[^/]+(?:\/restart)?)?/), members: ['inputs'], needsBody: true },
]

/** Where the input of a call is put beforehand, and where its result is fetched. */
export const RESOURCE_PATH = afterApiBase(
  /(?:files|uploads|vector_stores|assistants|threads|conversations|responses|interactions|videos)(?:\/.+)?/,
  /(?:batch|batches|messages\/batches|embed-jobs|agents|sessions|cachedContents|fine_tuning|evals)(?:\/.+)?/,
  /(?:models\/[^/]+\/operations|video-model)(?:\/.+)?/,
)
