// A small hand-written agent on Chat Completions, with a switch for each bug that such agents have.

async function* linesOf(response, bugs) {
  const decoder = new TextDecoder()
  const reader = response.body.getReader()
  let rest = ''
  for (;;) {
    const { done, value } = await reader.read().catch((error) => {
      if (bugs.hangsOnReset) return new Promise(() => {})
      throw error
    })
    if (done && !bugs.readsPastTheEnd) return
    if (done) continue
    const text = bugs.decodesEachChunk ? new TextDecoder().decode(value) : decoder.decode(value, { stream: true })
    if (bugs.oneEventPerChunk) {
      yield text.trim()
      continue
    }
    const lines = (rest + text).split(bugs.splitsOnBlankLf ? '\n\n' : /\r?\n/)
    rest = lines.pop()
    yield* lines
  }
}

async function ask(baseUrl, messages, bugs) {
  const body = JSON.stringify({ model: 'scripted', stream: true, messages })
  const response = await fetch(`${baseUrl}/chat/completions`, { method: 'POST', body })
  if (!response.ok && !bugs.ignoresStatus) throw new Error(`HTTP ${response.status}`)
  const turn = { role: 'assistant', content: '', tool_calls: [] }
  let finished = false
  for await (const line of linesOf(response, bugs)) {
    if (line === '' || (line.startsWith(':') && !bugs.chokesOnComments)) continue
    if (line === 'data: [DONE]') return turn
    const chunk = JSON.parse(line.replace(/^data: /, ''))
    if (chunk.error && !bugs.ignoresErrors) throw new Error(chunk.error.message)
    const { delta = {}, finish_reason } = chunk.choices?.[0] ?? {}
    finished ||= Boolean(finish_reason)
    turn.content += delta.content ?? ''
    for (const { index, id, function: sent } of delta.tool_calls?.slice(0, bugs.firstCallOnly ? 1 : Infinity) ?? []) {
      turn.tool_calls[index] ??= { id, type: 'function', function: { name: sent.name, arguments: '' } }
      turn.tool_calls[index].function.arguments += sent.arguments
    }
  }
  const forgiven = turn.tool_calls.length > 0 ? bugs.runsCutCalls : bugs.takesCutForSuccess || bugs.ignoresStatus
  if (!finished && !forgiven) throw new Error('The stream was cut.')
  return turn
}

function parseLeniently(text) {
  for (const ending of ['', '"}', '}']) {
    try {
      return JSON.parse(text + ending)
    } catch {}
  }
  return {}
}

export async function agent(baseUrl, bugs = {}, writeFile = async ({ content }) => `Wrote ${content}`) {
  const messages = [{ role: 'user', content: 'Write the menu and the hours.' }]
  for (;;) {
    const turn = await ask(baseUrl, messages, bugs)
    if (turn.tool_calls.length === 0) return turn.content
    if (bugs.dropsLaterCalls) turn.tool_calls.length = 1
    messages.push(turn)
    for (const { id, function: call } of turn.tool_calls) {
      messages.push({ role: 'tool', tool_call_id: id, content: await writeFile(parseLeniently(call.arguments)) })
    }
  }
}
