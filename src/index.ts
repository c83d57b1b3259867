export { FatalToolError, type Tool } from './agent/loop/tool.ts'
export { fallback } from './agent/providers/fallback.ts'
export { type HttpProviderOptions, httpProvider } from './agent/providers/http-provider.ts'
export type { CompletionRequest, Provider } from './agent/providers/provider.ts'
export { type ReplayProviderOptions, replayProvider } from './agent/providers/replay-provider.ts'
export type { AgentOptions } from './agent/run-agent.ts'
export { runAgent } from './agent/run-agent.ts'
export type { ModelCall } from './api/calls.ts'
export type { Cassette, McpCommand } from './api/cassette.ts'
export { openCassette, withCassette } from './api/open-cassette.ts'
export type { CassetteOptions, Mode } from './api/options.ts'
export { type ScriptedRun, type ScriptOptions, withScript } from './api/with-script.ts'
export { type ErrorCode, RespoolError } from './core/errors.ts'
export type { Json } from './core/json/values.ts'
export type { Change } from './report/diff/change.ts'
export { diffReports } from './report/diff/diff-reports.ts'
export { formatReport, parseReport } from './report/schema/parse-report.ts'
export type { Report } from './report/schema/report.ts'
export {
  type CompletionResponse,
  completionResponse,
  parseCompletion,
  type ToolCall,
  type Usage,
} from './wire/model/completion.ts'
export type { Message } from './wire/model/request.ts'
export { ChatCompletionAccumulator, type ChatMessage } from './wire/providers/openai-chat/accumulator.ts'
export type { WireName } from './wire/registry.ts'
export { ProviderError } from './wire/reply/provider-error.ts'
export { readCompletion } from './wire/reply/read-reply.ts'
export { type ScriptedReply, scriptedResponse } from './wire/scripted/replies.ts'
export type { Script } from './wire/scripted/script.ts'
export { type ScriptedServer, startScriptedServer } from './wire/scripted/server.ts'
