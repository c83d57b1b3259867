// Both of Bedrock's APIs name the model in the path, which is the first group. The second is there for a stream.

export const CONVERSE_PATH = /\/model\/(.+)\/converse(-stream)?$/
export const INVOKE_PATH = /\/model\/(.+)\/invoke(-with-response-stream)?$/
