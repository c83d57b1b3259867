respool: 1
exchanges:
- call: 1
  request:
    url: http://127.0.0.1:38267/v1/chat/completions
    body:
      model: m
      stream: true
      messages:
      - role: user
        content: Fix the sum.
  # -> read_file({"path":"sum.js"})
  response:
    status: 200
    type: text/event-stream
    shapes: |
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"role":"assistant","content":"","refusal":null},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"reasoning_content":"Look first."},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"id":"call_true","type":"function","function":{"name":"read_file","arguments":""}}]},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"function":{"arguments":§}}]},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{},"logprobs":null,"finish_reason":"tool_calls"}],"usage":null}¶¶
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[],"usage":{"prompt_tokens":10,"completion_tokens":10,"total_tokens":20,"prompt_tokens_details":{"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}¶¶
      data: [DONE]¶¶
    events: |
      72 0
      2 1
      2 2
      2 3 "{\"path\":\"sum"
      2 3 ".js\"}"
      2 4
      2 5
      5 6
- call: 2
  request:
    continues: 1
    append:
      messages:
      - role: assistant
        tool_calls: [{"id":"call_true","type":"function","function":{"name":"read_file","arguments":"{\"path\":\"sum.js\"}"}}]
      - role: tool
        tool_call_id: call_true
        content: "a + b + 1"
  # "Off by one: café 🙂"
  response:
    status: 200
    type: text/event-stream
    shapes: |
      data: {"id":"chatcmpl-eRqPZhfU6ilAHtDuZHNuDexz","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"role":"assistant","content":"","refusal":null},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-eRqPZhfU6ilAHtDuZHNuDexz","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"content":§},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-eRqPZhfU6ilAHtDuZHNuDexz","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{},"logprobs":null,"finish_reason":"stop"}],"usage":null}¶¶
      data: {"id":"chatcmpl-eRqPZhfU6ilAHtDuZHNuDexz","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[],"usage":{"prompt_tokens":90,"completion_tokens":8,"total_tokens":98,"prompt_tokens_details":{"cached_tokens":40,"cache_write_tokens":20,"audio_tokens":0},"completion_tokens_details":{"reasoning_tokens":3,"audio_tokens":0}}}¶¶
      data: [DONE]¶¶
    events: |
      17 0
      1 1 "Off by one: "
      3 1 "café 🙂"
      3 2
      2 3
      4 4
- call: 3
  request:
    url: http://127.0.0.1:38267/v1/chat/completions
    body:
      model: m
      stream: false
      messages:
      - role: user
        content: Fix the sum, in one piece.
  # -> read_file({"path":"sum.js"})
  response:
    status: 200
    type: application/json
    delay: 27
    text: |-
      {"id":"chatcmpl-conOA5jmXQ8JszaDVq56aBh3","object":"chat.completion","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"message":{"role":"assistant","content":null,"reasoning_content":"Look first.","tool_calls":[{"id":"call_false","type":"function","function":{"name":"read_file","arguments":"{\"path\":\"sum.js\"}"}}],"refusal":null,"annotations":[]},"logprobs":null,"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":10,"completion_tokens":10,"total_tokens":20,"prompt_tokens_details":{"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}
- call: 4
  request:
    continues: 3
    append:
      messages:
      - role: assistant
        tool_calls: [{"id":"call_false","type":"function","function":{"name":"read_file","arguments":"{\"path\":\"sum.js\"}"}}]
      - role: tool
        tool_call_id: call_false
        content: "a + b + 1"
  # "Off by one: café 🙂"
  response:
    status: 200
    type: application/json
    delay: 16
    text: |-
      {"id":"chatcmpl-u4ysW92RgeoFF5UrUAkTpyTp","object":"chat.completion","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"message":{"role":"assistant","content":"Off by one: café 🙂","refusal":null,"annotations":[]},"logprobs":null,"finish_reason":"stop"}],"usage":{"prompt_tokens":90,"completion_tokens":8,"total_tokens":98,"prompt_tokens_details":{"cached_tokens":40,"cache_write_tokens":20,"audio_tokens":0},"completion_tokens_details":{"reasoning_tokens":3,"audio_tokens":0}}}
complete: true
