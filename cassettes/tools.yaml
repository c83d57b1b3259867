respool: 1
exchanges:
- call: 1
  request:
    url: http://127.0.0.1:44563/v1/chat/completions
    body:
      model: scripted
      messages:
      - role: system
        content: |-
          You answer questions about a project.
          Read the code before you answer.
      - role: user
        content: How does the client retry?
      tools:
      - type: function
        function: {"name":"read_file","description":"Read a file of the project.","parameters":{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}}
      stream: true
      stream_options:
        include_usage: true
  # "I will look for the retry code." -> read_file({"path":"src/backoff.js"})
  response:
    status: 200
    type: text/event-stream
    shapes: |
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"scripted","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"role":"assistant","content":"","refusal":null},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"scripted","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"content":§},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"scripted","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"id":"call_kzMFYe89ftsJQAY41pu7hUo8","type":"function","function":{"name":"read_file","arguments":""}}]},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"scripted","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"function":{"arguments":§}}]},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"scripted","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{},"logprobs":null,"finish_reason":"tool_calls"}],"usage":null}¶¶
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"scripted","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[],"usage":{"prompt_tokens":180,"completion_tokens":24,"total_tokens":204,"prompt_tokens_details":{"cached_tokens":0,"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}¶¶
      data: [DONE]¶¶
    events: |
      36 0
      6 1 "I"
      4 1 " will"
      6 1 " look"
      4 1 " for"
      5 1 " the"
      6 1 " retry"
      4 1 " code"
      5 1 "."
      6 2
      5 3 "{\""
      6 3 "path"
      5 3 "\":\""
      6 3 "src"
      6 3 "/"
      6 3 "backoff"
      5 3 "."
      5 3 "js"
      6 3 "\"}"
      4 4
      6 5
      6 6
- call: 2
  request:
    continues: 1
    append:
      messages:
      - role: assistant
        content: I will look for the retry code.
        tool_calls: [{"id":"call_kzMFYe89ftsJQAY41pu7hUo8","type":"function","function":{"name":"read_file","arguments":"{\"path\":\"src/backoff.js\"}"}}]
      - role: tool
        tool_call_id: call_kzMFYe89ftsJQAY41pu7hUo8
        content: "The tool call failed: src/backoff.js does not exist"
  # "It has another name." -> read_file({"path":"src/retry.js"}), read_file({"path":"src/client.js"})
  response:
    status: 200
    type: text/event-stream
    shapes: |
      data: {"id":"chatcmpl-eRqPZhfU6ilAHtDuZHNuDexz","object":"chat.completion.chunk","created":1767225600,"model":"scripted","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"role":"assistant","content":"","refusal":null},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-eRqPZhfU6ilAHtDuZHNuDexz","object":"chat.completion.chunk","created":1767225600,"model":"scripted","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"content":§},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-eRqPZhfU6ilAHtDuZHNuDexz","object":"chat.completion.chunk","created":1767225600,"model":"scripted","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"tool_calls":[{"index":§,"id":§,"type":"function","function":{"name":"read_file","arguments":""}}]},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-eRqPZhfU6ilAHtDuZHNuDexz","object":"chat.completion.chunk","created":1767225600,"model":"scripted","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"tool_calls":[{"index":§,"function":{"arguments":§}}]},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-eRqPZhfU6ilAHtDuZHNuDexz","object":"chat.completion.chunk","created":1767225600,"model":"scripted","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{},"logprobs":null,"finish_reason":"tool_calls"}],"usage":null}¶¶
      data: {"id":"chatcmpl-eRqPZhfU6ilAHtDuZHNuDexz","object":"chat.completion.chunk","created":1767225600,"model":"scripted","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[],"usage":{"prompt_tokens":236,"completion_tokens":41,"total_tokens":277,"prompt_tokens_details":{"cached_tokens":128,"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}¶¶
      data: [DONE]¶¶
    events: |
      16 0
      5 1 "It"
      5 1 " has"
      6 1 " another"
      5 1 " name"
      6 1 "."
      5 2 0 "call_XMOmVRYFoLTpwzNPXrVVTEBJ"
      5 3 0 "{\""
      6 3 0 "path"
      5 3 0 "\":\""
      5 3 0 "src"
      6 3 0 "/"
      4 3 0 "retry"
      5 3 0 "."
      6 3 0 "js"
      4 3 0 "\"}"
      5 2 1 "call_Agp8keMHJbsZGBiYc0DexgQK"
      6 3 1 "{\""
      6 3 1 "path"
      4 3 1 "\":\""
      5 3 1 "src"
      6 3 1 "/"
      5 3 1 "client"
      6 3 1 "."
      5 3 1 "js"
      5 3 1 "\"}"
      6 4
      4 5
      5 6
- call: 3
  request:
    continues: 2
    append:
      messages:
      - role: assistant
        content: It has another name.
        tool_calls: [{"id":"call_XMOmVRYFoLTpwzNPXrVVTEBJ","type":"function","function":{"name":"read_file","arguments":"{\"path\":\"src/retry.js\"}"}},{"id":"call_Agp8keMHJbsZGBiYc0DexgQK","type":"function","function":{"name":"read_file","arguments":"{\"path\":\"src/client.js\"}"}}]
      - role: tool
        tool_call_id: call_XMOmVRYFoLTpwzNPXrVVTEBJ
        content: |
          export const delay = (attempt) => 100 * 2 ** attempt
      - role: tool
        tool_call_id: call_Agp8keMHJbsZGBiYc0DexgQK
        content: |
          import { delay } from './retry.js'

          export const MAX_ATTEMPTS = 3
  # "It tries 3 times, and waits 100 ms and then 200 ms."
  response:
    status: 200
    type: text/event-stream
    shapes: |
      data: {"id":"chatcmpl-conOA5jmXQ8JszaDVq56aBh3","object":"chat.completion.chunk","created":1767225600,"model":"scripted","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"role":"assistant","content":"","refusal":null},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-conOA5jmXQ8JszaDVq56aBh3","object":"chat.completion.chunk","created":1767225600,"model":"scripted","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"content":§},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-conOA5jmXQ8JszaDVq56aBh3","object":"chat.completion.chunk","created":1767225600,"model":"scripted","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{},"logprobs":null,"finish_reason":"stop"}],"usage":null}¶¶
      data: {"id":"chatcmpl-conOA5jmXQ8JszaDVq56aBh3","object":"chat.completion.chunk","created":1767225600,"model":"scripted","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[],"usage":{"prompt_tokens":331,"completion_tokens":18,"total_tokens":349,"prompt_tokens_details":{"cached_tokens":192,"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}¶¶
      data: [DONE]¶¶
    events: |
      9 0
      4 1 "It"
      6 1 " tries"
      4 1 " 3"
      5 1 " times"
      6 1 ","
      4 1 " and"
      5 1 " waits"
      6 1 " 100"
      5 1 " ms"
      6 1 " and"
      4 1 " then"
      6 1 " 200"
      5 1 " ms"
      6 1 "."
      5 2
      5 3
      6 4
complete: true
