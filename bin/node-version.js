export const OLDEST_NODE = '22.18'

export const nodeIsCurrent = process.versions.node.localeCompare(OLDEST_NODE, 'en', { numeric: true }) >= 0
