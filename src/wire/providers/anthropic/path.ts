/** Vertex names the model in the path. Its token counter has the same shape, with `count-tokens` for the model. */
export const VERTEX_CALL =
  /\/publishers\/anthropic\/models\/(?!count-tokens)([^/]+?)(?::|%3A)(?:rawPredict|streamRawPredict)$/i
