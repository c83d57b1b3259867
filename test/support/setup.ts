// No test, and no child of one, may see the machine's provider settings or send telemetry.
const PROVIDER =
  /^(OPENAI|ANTHROPIC|AZURE|GOOGLE|GEMINI|AWS|OLLAMA|AI_GATEWAY|VERCEL|CO|COHERE|LANGCHAIN|LANGSMITH|MISTRAL|GROQ|RESPOOL)_/
for (const name of Object.keys(process.env)) if (PROVIDER.test(name)) delete process.env[name]
process.env.OPENAI_AGENTS_DISABLE_TRACING = '1'
process.env.AWS_EC2_METADATA_DISABLED = 'true'
process.env.DO_NOT_TRACK = '1'
