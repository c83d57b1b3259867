/** Whether `test.each(cases)` spreads each case over its function's parameters. */
export const isSpread = (cases: unknown): cases is unknown[][] => Array.isArray(cases) && cases.every(Array.isArray)

/** How many parameters a case fills. The cassette comes after them. */
export const caseWidth = (cases: unknown): number =>
  isSpread(cases) ? Math.max(0, ...cases.map((row) => row.length)) : 1
