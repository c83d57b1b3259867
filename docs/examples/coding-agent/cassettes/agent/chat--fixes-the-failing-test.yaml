respool: 2
test:
- agent.test.ts
- chat
- fixes the failing test
variables:
  tmp1: "16:775aa042"
  today: "20270104"
entries:
- call: 1
  at: 197
  request:
    url: http://127.0.0.1:38039/v1/chat/completions
    headers: {}
    body:
      model: gpt-5
      messages:
      - role: developer
        content: |-
          You are a coding agent working in {{tmp1}}.
          Today is {{today}}.
          Never delete files without asking.
      - role: user
        content: check.js fails. Fix the code, and note the fix in CHANGES.md.
      tools:
      - type: function
        function: {"name":"list_files","description":"List the files of the project.","parameters":{"$schema":"http://json-schema.org/draft-07/schema#","type":"object","properties":{},"additionalProperties":false}}
      - type: function
        function: {"name":"read_file","description":"Read a file.","parameters":{"$schema":"http://json-schema.org/draft-07/schema#","type":"object","properties":{"path":{"type":"string"}},"required":["path"],"additionalProperties":false}}
      - type: function
        function: {"name":"write_file","description":"Create or replace a file.","parameters":{"$schema":"http://json-schema.org/draft-07/schema#","type":"object","properties":{"path":{"type":"string"},"content":{"type":"string"}},"required":["path","content"],"additionalProperties":false}}
      - type: function
        function: {"name":"delegate","description":"Give a question to a read-only sub-agent.","parameters":{"$schema":"http://json-schema.org/draft-07/schema#","type":"object","properties":{"question":{"type":"string"}},"required":["question"],"additionalProperties":false}}
      tool_choice: auto
      stream: true
      stream_options:
        include_usage: true
  # "I will look around first." -> list_files({})
  response:
    status: 200
    type: text/event-stream
    events: |
      id = "chatcmpl-agj1jZfX3UIHscv7I7l9dogC"
      created = 1767225600
      191 assistant-c2f1
      content-0de1:
      0 "I"
      0 " will"
      0 " look"
      0 " around"
      0 " first"
      0 "."
      0 id-5e0c "call_DmqUQrFsZmlWYe988DVTv2eP" "list_files"
      0 arguments-7f85 "{}"
      0 tool_calls-0aad
      0 prompt_tokens-0537 10 10 20
      0 DONE-dd66
- call: 2
  at: 483
  request:
    continues: 1
    append:
      messages:
      - role: assistant
        content: I will look around first.
        tool_calls: [{"id":"call_DmqUQrFsZmlWYe988DVTv2eP","type":"function","function":{"name":"list_files","arguments":"{}"}}]
      - role: tool
        tool_call_id: call_DmqUQrFsZmlWYe988DVTv2eP
        content: |-
          check.js
          sum.js
  # -> delegate({"question":"What does check.js expect?"}), delegate({"question":"What does sum.js compute?"})
  response:
    status: 200
    type: text/event-stream
    events: |
      id = "chatcmpl-xRnOBcjnmbqmw5ltm3WhZyog"
      created = 1767225600
      name = "delegate"
      32 assistant-c2f1
      0 index-a9eb 0 "call_UXVxkwSEnK0Aoh5f9tmvQnU9"
      index-519c:
      0 0 "{\""
      0 0 "question"
      0 0 "\":\""
      0 0 "What"
      0 0 " does"
      0 0 " check"
      0 0 "."
      0 0 "js"
      0 0 " expect"
      0 0 "?\"}"
      0 index-a9eb 1 "call_flJmfmrxhI6Rbd7jf8pNalSq"
      index-519c:
      0 1 "{\""
      0 1 "question"
      0 1 "\":\""
      0 1 "What"
      0 1 " does"
      0 1 " sum"
      0 1 "."
      0 1 "js"
      0 1 " compute"
      0 1 "?\"}"
      0 tool_calls-0aad
      0 prompt_tokens-0537 10 25 35
      0 DONE-dd66
- call: 3
  at: 676
  waits: |
    event 1 after call 4 began
  request:
    continues: 2
    changes:
    - remove: /stream
    - remove: /stream_options
    - set: /messages/0
      to:
        role: developer
        content: "You answer questions about the code in {{tmp1}}. Be brief."
    - set: /messages/1
      to:
        role: user
        content: What does check.js expect?
    - splice: /messages
      at: 2
      drop: 2
      insert: []
    - splice: /tools
      at: 2
      drop: 2
      insert: []
  # -> read_file({"path":"{{tmp1}}/check.js"})
  response:
    status: 200
    type: application/json
    delay: 155
    text: |-
      {"id":"chatcmpl-FiCZT19kd04r47ajvMhZL2eb","object":"chat.completion","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"message":{"role":"assistant","content":null,"tool_calls":[{"id":"call_HMVyGzcm3IzMITfrlag8oA9w","type":"function","function":{"name":"read_file","arguments":"{\"path\":\"{{tmp1}}/check.js\"}"}}],"refusal":null,"annotations":[]},"logprobs":null,"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":10,"completion_tokens":12,"total_tokens":22,"prompt_tokens_details":{"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}
- call: 4
  at: 703
  waits: |
    event 1 after call 3 ended
  request:
    continues: 3
    changes:
    - set: /messages/1
      to:
        role: user
        content: What does sum.js compute?
  # -> read_file({"path":"{{tmp1}}/sum.js"})
  response:
    status: 200
    type: application/json
    delay: 151
    text: |-
      {"id":"chatcmpl-J5BdlZENJ3OD6gsmRa4LXero","object":"chat.completion","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"message":{"role":"assistant","content":null,"tool_calls":[{"id":"call_lwu1Y0HpdnouzebM6sUMXNWR","type":"function","function":{"name":"read_file","arguments":"{\"path\":\"{{tmp1}}/sum.js\"}"}}],"refusal":null,"annotations":[]},"logprobs":null,"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":10,"completion_tokens":11,"total_tokens":21,"prompt_tokens_details":{"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}
- call: 5
  at: 887
  waits: |
    event 1 after call 6 began
  request:
    continues: 3
    append:
      messages:
      - role: assistant
        content: null
        tool_calls: [{"id":"call_HMVyGzcm3IzMITfrlag8oA9w","type":"function","function":{"name":"read_file","arguments":"{\"path\":\"{{tmp1}}/check.js\"}"}}]
      - role: tool
        tool_call_id: call_HMVyGzcm3IzMITfrlag8oA9w
        content: |
          import { sum } from './sum.js'
          console.assert(sum(2, 3) === 5)
  # "It expects sum(2, 3) to be 5."
  response:
    status: 200
    type: application/json
    delay: 39
    text: |-
      {"id":"chatcmpl-Z6qpoT6yX0TiuyfuL1SB5ItG","object":"chat.completion","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"message":{"role":"assistant","content":"It expects sum(2, 3) to be 5.","refusal":null,"annotations":[]},"logprobs":null,"finish_reason":"stop"}],"usage":{"prompt_tokens":10,"completion_tokens":8,"total_tokens":18,"prompt_tokens_details":{"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}
- call: 6
  at: 910
  waits: |
    event 1 after call 5 ended
  request:
    continues: 4
    append:
      messages:
      - role: assistant
        content: null
        tool_calls: [{"id":"call_lwu1Y0HpdnouzebM6sUMXNWR","type":"function","function":{"name":"read_file","arguments":"{\"path\":\"{{tmp1}}/sum.js\"}"}}]
      - role: tool
        tool_call_id: call_lwu1Y0HpdnouzebM6sUMXNWR
        content: |
          export const sum = (a, b) => a - b
  # "It subtracts b from a."
  response:
    status: 200
    type: application/json
    delay: 25
    text: |-
      {"id":"chatcmpl-V03Vz9AGVFI7Kej1CIJNB3EV","object":"chat.completion","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"message":{"role":"assistant","content":"It subtracts b from a.","refusal":null,"annotations":[]},"logprobs":null,"finish_reason":"stop"}],"usage":{"prompt_tokens":10,"completion_tokens":6,"total_tokens":16,"prompt_tokens_details":{"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}
- call: 7
  at: 948
  request:
    continues: 2
    append:
      messages:
      - role: assistant
        content: null
        tool_calls: [{"id":"call_UXVxkwSEnK0Aoh5f9tmvQnU9","type":"function","function":{"name":"delegate","arguments":"{\"question\":\"What does check.js expect?\"}"}},{"id":"call_flJmfmrxhI6Rbd7jf8pNalSq","type":"function","function":{"name":"delegate","arguments":"{\"question\":\"What does sum.js compute?\"}"}}]
      - role: tool
        tool_call_id: call_UXVxkwSEnK0Aoh5f9tmvQnU9
        content: It expects sum(2, 3) to be 5.
      - role: tool
        tool_call_id: call_flJmfmrxhI6Rbd7jf8pNalSq
        content: It subtracts b from a.
  # -> write_file({"path":"{{tmp1}}/sum.js","content":"export const sum = (a, b) => a + b\n"}), write_file({"path":"{{tmp1}}/CHANGES.md","content":"{{today}}: sum adds.\n"})
  response:
    status: 200
    type: text/event-stream
    events: |
      id = "chatcmpl-x16yZKshKwDxL1r9YuG2HRa7"
      created = 1767225600
      name = "write_file"
      54 assistant-c2f1
      0 index-a9eb 0 "call_vB8X6yGomUJLT3DFjjlE5JtZ"
      index-519c:
      0 0 "{\""
      0 0 "path"
      0 0 "\":\"{{tmp1}}"
      0 0 ""
      0 0 ""
      0 0 ""
      0 0 ""
      0 0 ""
      0 0 "/"
      0 0 "sum"
      0 0 "."
      0 0 "js"
      0 0 "\",\""
      0 0 "content"
      0 0 "\":\""
      0 0 "export"
      0 0 " const"
      0 0 " sum"
      0 0 " "
      0 0 "="
      0 0 " "
      0 0 "("
      0 0 "a"
      0 0 ","
      0 0 " b"
      0 0 ")"
      0 0 " "
      0 0 "=>"
      0 0 " a"
      0 0 " "
      0 0 "+"
      0 0 " b"
      0 0 "\\"
      0 0 "n"
      0 0 "\"}"
      0 index-a9eb 1 "call_IZEBm4hNZc3OUXCDOWbvEhvR"
      index-519c:
      0 1 "{\""
      0 1 "path"
      0 1 "\":\"{{tmp1}}"
      0 1 ""
      0 1 ""
      0 1 ""
      0 1 ""
      0 1 ""
      0 1 "/"
      0 1 "CHANGES"
      0 1 "."
      0 1 "md"
      0 1 "\",\""
      0 1 "content"
      0 1 "\":\""
      0 1 "{{today}}"
      0 1 ""
      0 1 ""
      0 1 ""
      0 1 ""
      0 1 ":"
      0 1 " sum"
      0 1 " adds"
      0 1 ".\\"
      0 1 "n"
      0 1 "\"}"
      0 tool_calls-0aad
      0 prompt_tokens-0537 10 45 55
      0 DONE-dd66
- call: 8
  at: 1062
  request:
    continues: 7
    append:
      messages:
      - role: assistant
        content: null
        tool_calls: [{"id":"call_vB8X6yGomUJLT3DFjjlE5JtZ","type":"function","function":{"name":"write_file","arguments":"{\"path\":\"{{tmp1}}/sum.js\",\"content\":\"export const sum = (a, b) => a + b\\n\"}"}},{"id":"call_IZEBm4hNZc3OUXCDOWbvEhvR","type":"function","function":{"name":"write_file","arguments":"{\"path\":\"{{tmp1}}/CHANGES.md\",\"content\":\"{{today}}: sum adds.\\n\"}"}}]
      - role: tool
        tool_call_id: call_vB8X6yGomUJLT3DFjjlE5JtZ
        content: "Wrote {{tmp1}}/sum.js"
      - role: tool
        tool_call_id: call_IZEBm4hNZc3OUXCDOWbvEhvR
        content: "Wrote {{tmp1}}/CHANGES.md"
  # "Fixed {{tmp1}}/sum.js, which subtracted instead of adding."
  response:
    status: 200
    type: text/event-stream
    events: |
      id = "chatcmpl-9NabQpBMqJuHl1A844r25L7N"
      created = 1767225600
      17 assistant-c2f1
      content-0de1:
      0 "Fixed"
      0 " "
      0 "{{tmp1}}"
      0 ""
      0 ""
      0 ""
      0 ""
      0 ""
      0 "/"
      0 "sum"
      0 "."
      0 "js"
      0 ","
      0 " which"
      0 " subtracted"
      0 " instead"
      0 " of"
      0 " adding"
      0 "."
      0 stop-3973
      0 prompt_tokens-0537 10 17 27
      0 DONE-dd66
shapes: |
  DONE-dd66 data: [DONE]¶¶
  arguments-7f85 data: {"id":¤$id;,"object":"chat.completion.chunk","created":¤$created;,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"function":{"arguments":§}}]},"logprobs":null,"finish_reason":null}]}¶¶
  assistant-c2f1 data: {"id":¤$id;,"object":"chat.completion.chunk","created":¤$created;,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"role":"assistant","content":"","refusal":null},"logprobs":null,"finish_reason":null}]}¶¶
  content-0de1 data: {"id":¤$id;,"object":"chat.completion.chunk","created":¤$created;,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"content":§},"logprobs":null,"finish_reason":null}]}¶¶
  id-5e0c data: {"id":¤$id;,"object":"chat.completion.chunk","created":¤$created;,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"id":§,"type":"function","function":{"name":§,"arguments":""}}]},"logprobs":null,"finish_reason":null}]}¶¶
  index-519c data: {"id":¤$id;,"object":"chat.completion.chunk","created":¤$created;,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"tool_calls":[{"index":§,"function":{"arguments":§}}]},"logprobs":null,"finish_reason":null}]}¶¶
  index-a9eb data: {"id":¤$id;,"object":"chat.completion.chunk","created":¤$created;,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"tool_calls":[{"index":§,"id":§,"type":"function","function":{"name":¤$name;,"arguments":""}}]},"logprobs":null,"finish_reason":null}]}¶¶
  prompt_tokens-0537 data: {"id":¤$id;,"object":"chat.completion.chunk","created":¤$created;,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[],"usage":{"prompt_tokens":§,"completion_tokens":§,"total_tokens":§,"prompt_tokens_details":{"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}¶¶
  stop-3973 data: {"id":¤$id;,"object":"chat.completion.chunk","created":¤$created;,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{},"logprobs":null,"finish_reason":"stop"}]}¶¶
  tool_calls-0aad data: {"id":¤$id;,"object":"chat.completion.chunk","created":¤$created;,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{},"logprobs":null,"finish_reason":"tool_calls"}]}¶¶
complete: true
