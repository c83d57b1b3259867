// The plugin's set-up file, which runs before every test file.
import { guardFile, prepareFile, settings } from './worker.ts'

const { options } = settings()
prepareFile()
if (options.guard !== false) await guardFile(options)
