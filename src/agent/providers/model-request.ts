import { checkValue, rule } from '../../core/validate.ts'
import { splitContent, takeSystem, textMessage } from '../../wire/model/messages.ts'
import type { Message, ModelRequest } from '../../wire/model/request.ts'
import type { CompletionRequest } from './provider.ts'

type Settings = Partial<Pick<ModelRequest, 'model' | 'stream' | 'options' | 'previous'>>

/** A provider's request as a wire takes it. Leading system messages join `system`, since several APIs refuse them. */
export function modelRequest(
  request: CompletionRequest,
  { model = null, stream = true, options = {}, previous = null }: Settings = {},
): ModelRequest {
  checkValue('complete', '`messages`', request?.messages, MESSAGES)
  const messages = request.messages.map(normalised)
  const system = [request.system, takeSystem(messages)].filter(Boolean).join('\n\n') || null
  const [tools, outputSchema] = [request.tools ?? [], request.outputSchema ?? null]
  return { model, system, messages, tools, stream, outputSchema, previous, options }
}

const ROLES = ['user', 'assistant', 'tool', 'system']
const MESSAGES = rule("a list, such as [{ role: 'user', content: 'Hi' }]", Array.isArray)

/** Refuses a message in a vendor's own shape, which would be written wrongly. Splits a list of parts into text and attachments. */
function normalised(message: Message, index: number): Message {
  const check = (expected: string, isRight: boolean) =>
    checkValue('complete', `message ${index + 1}`, message, { expected, fits: () => isRight })
  check('an object whose role is user, assistant, tool or system', ROLES.includes(message?.role))
  if (message.role === 'assistant') {
    const named = (message.tool_calls ?? []).every((call) => typeof call?.name === 'string')
    check("{ role: 'assistant', content, tool_calls: [{ id, name, arguments }] }", named)
  } else if (message.role === 'tool') {
    check("{ role: 'tool', results: [{ id, name, ok, content }] }", Array.isArray(message.results))
  } else if (typeof message.content !== 'string') {
    const { texts, others } = splitContent(message.content)
    return textMessage(message.role, texts, [...others, ...(message.attachments ?? [])])
  }
  return message
}
