// The plugin runs this before every test file, so it loads neither the recorder nor the engine.
import { guardFile, wrapTests } from './hooks.ts'
import { prepareWorker, settings } from './worker.ts'

const guarded = settings().guard === false ? undefined : settings()
prepareWorker()
wrapTests(guarded)
if (guarded) await guardFile(guarded)
