import { Option } from 'commander'

const FORMATS = ['text', 'json', 'markdown', 'html'] as const

export type Format = (typeof FORMATS)[number]

export const formatOption = (): Option =>
  new Option('--format <format>', 'markdown fits a pull-request comment, and html is one self-contained page')
    .choices(FORMATS)
    .default('text')
