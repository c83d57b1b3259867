import { expect, test } from 'vitest'
import { isLookup, isTelemetry, telemetryReply } from '../../src/wire/side-traffic.ts'

function request(line, body = {}) {
  const [method, url] = line.split(' ')
  return { method, url: new URL(url), body: () => body }
}

test.each([
  'POST https://api.openai.com/v1/traces/ingest',
  'POST https://chatgpt.com/backend-api/codex/analytics-events/events',
  'POST https://api.anthropic.com/api/event_logging/v2/batch',
  'HEAD http://127.0.0.1:4010/api/hello',
  'GET https://platform.claude.com/v1/oauth/hello',
  'POST https://eu.api.smith.langchain.com/runs/batch',
  'POST https://langsmith.corp.example/api/v1/runs/multipart',
  'GET https://api.smith.langchain.com/info',
  'POST https://langfuse.corp.example/api/public/ingestion',
  'POST https://o1.ingest.us.sentry.io/api/42/envelope/?sentry_version=7',
  'POST https://us.i.posthog.com/batch/',
  'POST https://http-intake.logs.us5.datadoghq.com/api/v2/logs',
  'POST https://browser-intake-us5-datadoghq.com/api/v2/logs',
  'POST https://prodregistryv2.org/v1/rgstr',
  'POST https://api.segment.io/v1/batch',
])('%s is telemetry, and its reply is a success', (line) => {
  expect(isTelemetry(request(line))).toBe(true)
  expect(telemetryReply(request(line)).ok).toBe(true)
})

test.each([
  'GET https://app.example/api/hello',
  'GET https://app.example/info',
  'POST https://app.example/runs/batch',
  'POST https://app.example/batch/',
  'POST https://app.example/api/v2/logs',
  'POST https://app.example/v1/logs',
  'POST https://api.smith.langchain.com/runs/query',
  'POST https://us.i.posthog.com/flags/',
  'POST https://api.datadoghq.com/api/v2/logs/events/search',
  'GET https://sentry.io/api/0/issues/',
  'GET https://app.example/models',
  'GET https://app.example/api/tags',
  'POST https://app.example/token',
])('%s is the work of the app', (line) => {
  const it = request(line, { json: { query: 'errors' } })
  expect([isTelemetry(it), isLookup(it)]).toEqual([false, false])
})

test('an OTLP export is known by its body, and answered in its own encoding', async () => {
  const line = 'POST https://collector.example/otlp/v1/metrics'
  const [json, protobuf] = [{ json: { resourceMetrics: [] } }, { bytes: Uint8Array.of(10, 0) }].map((body) =>
    request(line, body),
  )
  expect([json, protobuf].map(isTelemetry)).toEqual([true, true])
  expect(await telemetryReply(json).text()).toBe('{}')
  expect(await telemetryReply(protobuf).text()).toBe('')
})

test.each([
  'GET https://openrouter.ai/api/v1/models',
  'GET https://generativelanguage.googleapis.com/v1beta/models?pageSize=50',
  'GET https://tiktoken.pages.dev/js/o200k_base.json',
  'GET https://huggingface.co/a/b/resolve/main/tokenizer.json',
  'POST https://oauth2.googleapis.com/token',
  'POST https://login.microsoftonline.com/tenant/oauth2/v2.0/token',
])('%s is a lookup', (line) => {
  expect(isLookup(request(line))).toBe(true)
})
