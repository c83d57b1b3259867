/** Sends a text, and gives the reply's. */
export const say =
  (text) =>
  async ({ post }) =>
    (await (await post({ text })).json()).text

export const saying = (text) => () => Response.json({ text })

/** An upstream that answers with the request's own body. */
export const echo = (call) => new Response(call.body)

/** Whether a replay passes. Any failure but a miss is thrown. */
export const passes = (replaying) =>
  replaying.then(
    () => true,
    (error) => (error.code === 'miss' ? false : Promise.reject(error)),
  )
