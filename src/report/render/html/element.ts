// Preact's own declarations load TypeScript's DOM library, which would replace Node's types of `fetch` and streams
// throughout the project. So it is imported by names that the compiler does not follow, and typed here.

type Attributes = Record<string, string | number | boolean | { __html: string }>

/** An element. Its members are Preact's business. */
export interface Element {
  readonly type: string
}

/** Strings are escaped when they are rendered. `false`, `null` and `undefined` render as nothing. */
export type Content = Element | string | false | null | undefined | Content[]

type CreateElement = (tag: string, attributes: Attributes | null, ...content: Content[]) => Element

export const { h }: { h: CreateElement } = await import('preact' as string)

export const { renderToString }: { renderToString: (root: Element) => string } = await import(
  'preact-render-to-string' as string
)
