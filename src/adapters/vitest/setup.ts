// The plugin's set-up file, which runs before every test file.
import { guardModuleScope, prepareFile } from './worker.ts'

prepareFile()
await guardModuleScope()
