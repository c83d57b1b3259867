import { styleText } from 'node:util'

export type Style = 'red' | 'green' | 'yellow' | 'bold' | 'dim' | 'inverse'

/** The caller decides about colour, since only it knows where the text is going. */
export function paint(colour: boolean, styles: Style[], text: string): string {
  return colour && text ? styleText(styles, text, { validateStream: false }) : text
}
