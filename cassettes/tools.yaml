respool: 2
entries:
- call: 1
  at: 239
  request:
    url: http://127.0.0.1:41253/v1/chat/completions
    headers: {}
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
    events: |
      id = "chatcmpl-etipscywkymKFBxbddnhHp1w"
      created = 1767225600
      107 assistant-8e89
      content-a136:
      5 "I"
      5 " will"
      8 " look"
      5 " for"
      11 " the"
      6 " retry"
      14 " code"
      13 "."
      1 id-ffd9 "call_kzMFYe89ftsJQAY41pu7hUo8" "read_file"
      arguments-c7ac:
      6 "{\""
      8 "path"
      6 "\":\""
      6 "src"
      10 "/"
      7 "backoff"
      5 "."
      9 "js"
      18 "\"}"
      18 tool_calls-f2fe
      0 prompt_tokens-0dc0 180 24 204
      8 DONE-dd66
- call: 2
  at: 632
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
    events: |
      id = "chatcmpl-eRqPZhfU6ilAHtDuZHNuDexz"
      created = 1767225600
      name = "read_file"
      123 assistant-8e89
      content-a136:
      18 "It"
      20 " has"
      24 " another"
      22 " name"
      1 "."
      6 index-be8b 0 "call_XMOmVRYFoLTpwzNPXrVVTEBJ"
      index-9e9e:
      6 0 "{\""
      24 0 "path"
      11 0 "\":\""
      17 0 "src"
      37 0 "/"
      7 0 "retry"
      19 0 "."
      21 0 "js"
      16 0 "\"}"
      24 index-be8b 1 "call_Agp8keMHJbsZGBiYc0DexgQK"
      index-9e9e:
      5 1 "{\""
      6 1 "path"
      9 1 "\":\""
      18 1 "src"
      5 1 "/"
      11 1 "client"
      6 1 "."
      5 1 "js"
      11 1 "\"}"
      1 tool_calls-f2fe
      11 prompt_tokens-92aa 236 41 277 128
      6 DONE-dd66
- call: 3
  at: 1141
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
    events: |
      id = "chatcmpl-conOA5jmXQ8JszaDVq56aBh3"
      created = 1767225600
      26 assistant-8e89
      content-a136:
      6 "It"
      8 " tries"
      6 " 3"
      10 " times"
      7 ","
      8 " and"
      5 " waits"
      5 " 100"
      14 " ms"
      1 " and"
      8 " then"
      5 " 200"
      7 " ms"
      5 "."
      5 stop-ab24
      8 prompt_tokens-92aa 331 18 349 192
      7 DONE-dd66
shapes: |
  DONE-dd66 data: [DONE]¶¶
  arguments-c7ac data: {"id":¤$id;,"object":"chat.completion.chunk","created":¤$created;,"model":"scripted","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"function":{"arguments":§}}]},"logprobs":null,"finish_reason":null}]}¶¶
  assistant-8e89 data: {"id":¤$id;,"object":"chat.completion.chunk","created":¤$created;,"model":"scripted","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"role":"assistant","content":"","refusal":null},"logprobs":null,"finish_reason":null}]}¶¶
  content-a136 data: {"id":¤$id;,"object":"chat.completion.chunk","created":¤$created;,"model":"scripted","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"content":§},"logprobs":null,"finish_reason":null}]}¶¶
  id-ffd9 data: {"id":¤$id;,"object":"chat.completion.chunk","created":¤$created;,"model":"scripted","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"id":§,"type":"function","function":{"name":§,"arguments":""}}]},"logprobs":null,"finish_reason":null}]}¶¶
  index-9e9e data: {"id":¤$id;,"object":"chat.completion.chunk","created":¤$created;,"model":"scripted","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"tool_calls":[{"index":§,"function":{"arguments":§}}]},"logprobs":null,"finish_reason":null}]}¶¶
  index-be8b data: {"id":¤$id;,"object":"chat.completion.chunk","created":¤$created;,"model":"scripted","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"tool_calls":[{"index":§,"id":§,"type":"function","function":{"name":¤$name;,"arguments":""}}]},"logprobs":null,"finish_reason":null}]}¶¶
  prompt_tokens-0dc0 data: {"id":¤$id;,"object":"chat.completion.chunk","created":¤$created;,"model":"scripted","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[],"usage":{"prompt_tokens":§,"completion_tokens":§,"total_tokens":§,"prompt_tokens_details":{"cached_tokens":0,"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}¶¶
  prompt_tokens-92aa data: {"id":¤$id;,"object":"chat.completion.chunk","created":¤$created;,"model":"scripted","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[],"usage":{"prompt_tokens":§,"completion_tokens":§,"total_tokens":§,"prompt_tokens_details":{"cached_tokens":§,"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}¶¶
  stop-ab24 data: {"id":¤$id;,"object":"chat.completion.chunk","created":¤$created;,"model":"scripted","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{},"logprobs":null,"finish_reason":"stop"}]}¶¶
  tool_calls-f2fe data: {"id":¤$id;,"object":"chat.completion.chunk","created":¤$created;,"model":"scripted","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{},"logprobs":null,"finish_reason":"tool_calls"}]}¶¶
complete: true
