import { RespoolError } from '../../core/errors.ts'
import { splitContent, takeSystem, textMessage } from '../../wire/model/messages.ts'
import type { Message, ModelRequest } from '../../wire/model/request.ts'
import type { CompletionRequest } from './provider.ts'

type Settings = Partial<Pick<ModelRequest, 'model' | 'stream' | 'options' | 'previous'>>

/** A provider's request as a wire takes it. Leading system messages join `system`, since several APIs refuse them. */
export function modelRequest(
  request: CompletionRequest,
  { model = null, stream = true, options = {}, previous = null }: Settings = {},
): ModelRequest {
  if (!Array.isArray(request?.messages)) {
    throw new RespoolError('usage', "complete() needs `messages`, such as [{ role: 'user', content: 'Hi' }].")
  }
  const messages = request.messages.map(checked)
  const system = [request.system, takeSystem(messages)].filter(Boolean).join('\n\n') || null
  const [tools, outputSchema] = [request.tools ?? [], request.outputSchema ?? null]
  return { model, system, messages, tools, stream, outputSchema, previous, options }
}

/** A message in a vendor's own shape would be written wrongly, or not at all. */
function checked(message: Message, index: number): Message {
  const fail = (shape: string) => new RespoolError('usage', `complete(): message ${index + 1} must be ${shape}.`)
  switch (message?.role) {
    case 'system':
    case 'user': {
      if (typeof message.content === 'string') return message
      const { texts, others } = splitContent(message.content)
      return textMessage(message.role, texts, [...others, ...(message.attachments ?? [])])
    }
    case 'assistant':
      if ((message.tool_calls ?? []).every((call) => typeof call?.name === 'string')) return message
      throw fail("{ role: 'assistant', content, tool_calls: [{ id, name, arguments }] }")
    case 'tool':
      if (Array.isArray(message.results)) return message
      throw fail("{ role: 'tool', results: [{ id, name, ok, content }] }")
    default:
      throw fail('an object whose role is user, assistant, tool or system')
  }
}
