export { fallback } from './agent/fallback.ts'
export { type HttpProviderOptions, httpProvider } from './agent/http-provider.ts'
export type { AgentOptions } from './agent/live-driver.ts'
export type { CompletionRequest, Provider } from './agent/provider.ts'
export { type ReplayProviderOptions, replayProvider } from './agent/replay-provider.ts'
export { runAgent } from './agent/run-agent.ts'
export { FatalToolError, type Tool } from './agent/tool.ts'
export { type ErrorCode, RespoolError } from './core/errors.ts'
export type { Json } from './core/json.ts'
export type { Cassette } from './recorder/cassette.ts'
export { openCassette } from './recorder/open-cassette.ts'
export type { CassetteOptions, Mode } from './recorder/options.ts'
export { withCassette } from './recorder/with-cassette.ts'
export type { Change } from './report/change.ts'
export { diffReports } from './report/diff-reports.ts'
export { formatReport, parseReport } from './report/parse-report.ts'
export type { Report } from './report/report.ts'
export {
  type CompletionResponse,
  completionResponse,
  parseCompletion,
  type ToolCall,
  type Usage,
  type WireName,
} from './wire/completion.ts'
export { ChatCompletionAccumulator, type ChatMessage } from './wire/openai-chat/accumulator.ts'
export { ProviderError } from './wire/provider-error.ts'
export { readCompletion } from './wire/read-reply.ts'
export type { Message } from './wire/request.ts'
export { type ScriptedReply, scriptedResponse } from './wire/scripted.ts'
export { type Script, type ScriptedServer, startScriptedServer } from './wire/scripted-server.ts'
