export const OLDEST_NODE = '22.18'

const [major, minor] = process.versions.node.split('.').map(Number)

export const nodeIsCurrent = major > 22 || (major === 22 && minor >= 18)
