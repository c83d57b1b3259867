import { devNull } from 'node:os'

// The AWS SDK reads the user's profile even when it is given a region and credentials.
process.env.AWS_CONFIG_FILE = devNull
process.env.AWS_SHARED_CREDENTIALS_FILE = devNull

// The AI SDK warns on every call that it does not know the scripted model.
globalThis.AI_SDK_LOG_WARNINGS = false
