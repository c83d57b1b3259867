const EXTENSION = /(?:\.(?:ya?ml|json|har|httprr)(?:\.(?:gz|zst|zz))?|\.zz)$/i

export const hasCassetteExtension = (name: string): boolean => EXTENSION.test(name)

/** As macOS and Windows compare names, since the cassettes may be checked out there. */
const folded = (name: string) => name.normalize().toLowerCase()

/** A distinct cassette name for each source. Where `a.json` and `a.yml` would clash, each keeps its extension. */
export function cassetteNames(sources: string[]): Map<string, string> {
  const stemOf = (source: string) => source.replace(EXTENSION, '')
  const sharers = Map.groupBy(sources, (source) => folded(stemOf(source)))
  const taken = new Set<string>()
  const names = new Map<string, string>()
  for (const source of sources) {
    const clashes = sharers.get(folded(stemOf(source)))?.length !== 1
    const stem = clashes && !source.endsWith('.yaml') ? source : stemOf(source)
    let name = `${stem}.yaml`
    for (let copy = 2; taken.has(folded(name)); copy++) name = `${stem}-${copy}.yaml`
    taken.add(folded(name))
    names.set(source, name)
  }
  return names
}
