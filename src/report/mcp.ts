// MCP traffic in a Report and in a diff.
import type { Exchange } from '../cassette/log.ts'
import type { JsonObject } from '../core/json/values.ts'
import { askedIn, isMcpCall, mcpOutcomeOf, serverOf, toolsListedIn } from '../wire/mcp/calls.ts'
import type { Action } from './schema/report.ts'

/** For an exchange with an MCP server. The handshake, notifications and the like are no actions. */
export function mcpActionsOf(exchange: Exchange): Action[] {
  const { request } = exchange
  const asked = isMcpCall(request) && askedIn(request)
  if (!asked) return []
  const outcome = mcpOutcomeOf(exchange)
  const [server, output] = [serverOf(request.url), outcome.ok ? outcome.output : null]
  return [{ kind: 'mcp_call', server, name: asked.name, args: asked.args, ok: outcome.ok, output }]
}

/** For each server that listed its tools, the last definition that it gave of each. */
export function mcpToolsIn(exchanges: readonly Exchange[]): Map<string, Map<string, JsonObject>> {
  const servers = new Map<string, Map<string, JsonObject>>()
  for (const exchange of exchanges) {
    const listed = toolsListedIn(exchange)
    if (!listed) continue
    const server = serverOf(exchange.request.url)
    const tools = servers.get(server) ?? new Map()
    for (const { name, description, parameters, more } of listed) tools.set(name, { description, parameters, ...more })
    servers.set(server, tools)
  }
  return servers
}
