respool: 1
exchanges:
- call: 1
  request:
    url: http://127.0.0.1:44401/v1/chat/completions
    body:
      model: m
      stream: true
      messages:
      - role: user
        content: Hello.
  # "Kept by a browser."
  response:
    status: 200
    type: text/event-stream
    shapes: |
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"role":"assistant","content":"","refusal":null},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"content":§},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{},"logprobs":null,"finish_reason":"stop"}],"usage":null}¶¶
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[],"usage":{"prompt_tokens":10,"completion_tokens":5,"total_tokens":15,"prompt_tokens_details":{"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}¶¶
      data: [DONE]¶¶
    events: |
      - 0
      - 1 "Kept by a br"
      - 1 "owser."
      - 2
      - 3
      - 4
- call: 2
  request:
    continues: 1
    changes:
    - set: /stream
      to: false
  # "Kept whole."
  response:
    status: 200
    type: application/json
    text: |-
      {"id":"chatcmpl-eRqPZhfU6ilAHtDuZHNuDexz","object":"chat.completion","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"message":{"role":"assistant","content":"Kept whole.","refusal":null,"annotations":[]},"logprobs":null,"finish_reason":"stop"}],"usage":{"prompt_tokens":10,"completion_tokens":3,"total_tokens":13,"prompt_tokens_details":{"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}
complete: true
