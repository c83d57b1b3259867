respool: 1
test:
- agent.test.ts
- chat
- fixes the failing test
variables:
  tmp1: "16:dff22434"
  today: "20270102"
exchanges:
- call: 1
  request:
    url: http://127.0.0.1:36597/v1/chat/completions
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
    shapes: |
      data: {"id":"chatcmpl-4Vk1XKenO6bICkCx57liK3RK","object":"chat.completion.chunk","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"role":"assistant","content":"","refusal":null},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-4Vk1XKenO6bICkCx57liK3RK","object":"chat.completion.chunk","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"content":§},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-4Vk1XKenO6bICkCx57liK3RK","object":"chat.completion.chunk","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"id":"call_PhEECCSc4WtBO1RAkxEXTb4m","type":"function","function":{"name":"list_files","arguments":""}}]},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-4Vk1XKenO6bICkCx57liK3RK","object":"chat.completion.chunk","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"function":{"arguments":"{}"}}]},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-4Vk1XKenO6bICkCx57liK3RK","object":"chat.completion.chunk","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{},"logprobs":null,"finish_reason":"tool_calls"}],"usage":null}¶¶
      data: {"id":"chatcmpl-4Vk1XKenO6bICkCx57liK3RK","object":"chat.completion.chunk","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[],"usage":{"prompt_tokens":10,"completion_tokens":10,"total_tokens":20,"prompt_tokens_details":{"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}¶¶
      data: [DONE]¶¶
    events: |
      42 0
      0 1 "I"
      0 1 " will"
      0 1 " look"
      0 1 " around"
      0 1 " first"
      0 1 "."
      0 2
      0 3
      0 4
      0 5
      0 6
- call: 2
  request:
    continues: 1
    append:
      messages:
      - role: assistant
        content: I will look around first.
        tool_calls: [{"id":"call_PhEECCSc4WtBO1RAkxEXTb4m","type":"function","function":{"name":"list_files","arguments":"{}"}}]
      - role: tool
        tool_call_id: call_PhEECCSc4WtBO1RAkxEXTb4m
        content: |-
          check.js
          sum.js
  # -> delegate({"question":"What does check.js expect?"}), delegate({"question":"What does sum.js compute?"})
  response:
    status: 200
    type: text/event-stream
    shapes: |
      data: {"id":"chatcmpl-X9m9rgYI3ht1KdiPvVw9F5HK","object":"chat.completion.chunk","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"role":"assistant","content":"","refusal":null},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-X9m9rgYI3ht1KdiPvVw9F5HK","object":"chat.completion.chunk","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"tool_calls":[{"index":§,"id":§,"type":"function","function":{"name":"delegate","arguments":""}}]},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-X9m9rgYI3ht1KdiPvVw9F5HK","object":"chat.completion.chunk","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"tool_calls":[{"index":§,"function":{"arguments":§}}]},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-X9m9rgYI3ht1KdiPvVw9F5HK","object":"chat.completion.chunk","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{},"logprobs":null,"finish_reason":"tool_calls"}],"usage":null}¶¶
      data: {"id":"chatcmpl-X9m9rgYI3ht1KdiPvVw9F5HK","object":"chat.completion.chunk","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[],"usage":{"prompt_tokens":10,"completion_tokens":25,"total_tokens":35,"prompt_tokens_details":{"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}¶¶
      data: [DONE]¶¶
    events: |
      32 0
      0 1 0 "call_POm3M6oWOrF5EeNuIsZqbk3M"
      0 2 0 "{\""
      0 2 0 "question"
      0 2 0 "\":\""
      0 2 0 "What"
      0 2 0 " does"
      0 2 0 " check"
      0 2 0 "."
      0 2 0 "js"
      0 2 0 " expect"
      0 2 0 "?\"}"
      0 1 1 "call_wgGkqVtJECsIoa16tGD9hHZE"
      0 2 1 "{\""
      0 2 1 "question"
      0 2 1 "\":\""
      0 2 1 "What"
      0 2 1 " does"
      0 2 1 " sum"
      0 2 1 "."
      0 2 1 "js"
      0 2 1 " compute"
      0 2 1 "?\"}"
      0 3
      0 4
      0 5
- call: 3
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
    delay: 21
    text: |-
      {"id":"chatcmpl-1bvHwiSxlnV3eVOwDSCfkXl0","object":"chat.completion","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"message":{"role":"assistant","content":null,"tool_calls":[{"id":"call_iXm0Mk4wTGREmaeO2f7gREME","type":"function","function":{"name":"read_file","arguments":"{\"path\":\"{{tmp1}}/check.js\"}"}}],"refusal":null,"annotations":[]},"logprobs":null,"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":10,"completion_tokens":12,"total_tokens":22,"prompt_tokens_details":{"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}
- call: 4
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
    delay: 25
    text: |-
      {"id":"chatcmpl-vxRnieMU9TbQcYZcOjQPtUrM","object":"chat.completion","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"message":{"role":"assistant","content":null,"tool_calls":[{"id":"call_0xaw6BWoF2uRxkIrJIAZNMOo","type":"function","function":{"name":"read_file","arguments":"{\"path\":\"{{tmp1}}/sum.js\"}"}}],"refusal":null,"annotations":[]},"logprobs":null,"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":10,"completion_tokens":11,"total_tokens":21,"prompt_tokens_details":{"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}
- call: 5
  request:
    continues: 3
    append:
      messages:
      - role: assistant
        content: null
        tool_calls: [{"id":"call_iXm0Mk4wTGREmaeO2f7gREME","type":"function","function":{"name":"read_file","arguments":"{\"path\":\"{{tmp1}}/check.js\"}"}}]
      - role: tool
        tool_call_id: call_iXm0Mk4wTGREmaeO2f7gREME
        content: |
          import { sum } from './sum.js'
          console.assert(sum(2, 3) === 5)
  # "It expects sum(2, 3) to be 5."
  response:
    status: 200
    type: application/json
    delay: 18
    text: |-
      {"id":"chatcmpl-WXgQeRJbbtbeKWw8v0X6k890","object":"chat.completion","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"message":{"role":"assistant","content":"It expects sum(2, 3) to be 5.","refusal":null,"annotations":[]},"logprobs":null,"finish_reason":"stop"}],"usage":{"prompt_tokens":10,"completion_tokens":8,"total_tokens":18,"prompt_tokens_details":{"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}
- call: 6
  request:
    continues: 4
    append:
      messages:
      - role: assistant
        content: null
        tool_calls: [{"id":"call_0xaw6BWoF2uRxkIrJIAZNMOo","type":"function","function":{"name":"read_file","arguments":"{\"path\":\"{{tmp1}}/sum.js\"}"}}]
      - role: tool
        tool_call_id: call_0xaw6BWoF2uRxkIrJIAZNMOo
        content: |
          export const sum = (a, b) => a - b
  # "It subtracts b from a."
  response:
    status: 200
    type: application/json
    delay: 15
    text: |-
      {"id":"chatcmpl-qvTj8AQUAX9MBDmBMi0chVYD","object":"chat.completion","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"message":{"role":"assistant","content":"It subtracts b from a.","refusal":null,"annotations":[]},"logprobs":null,"finish_reason":"stop"}],"usage":{"prompt_tokens":10,"completion_tokens":6,"total_tokens":16,"prompt_tokens_details":{"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}
- call: 7
  request:
    continues: 2
    append:
      messages:
      - role: assistant
        content: null
        tool_calls: [{"id":"call_POm3M6oWOrF5EeNuIsZqbk3M","type":"function","function":{"name":"delegate","arguments":"{\"question\":\"What does check.js expect?\"}"}},{"id":"call_wgGkqVtJECsIoa16tGD9hHZE","type":"function","function":{"name":"delegate","arguments":"{\"question\":\"What does sum.js compute?\"}"}}]
      - role: tool
        tool_call_id: call_POm3M6oWOrF5EeNuIsZqbk3M
        content: It expects sum(2, 3) to be 5.
      - role: tool
        tool_call_id: call_wgGkqVtJECsIoa16tGD9hHZE
        content: It subtracts b from a.
  # -> write_file({"path":"{{tmp1}}/sum.js","content":"export const sum = (a, b) => a + b\n"}), write_file({"path":"{{tmp1}}/CHANGES.md","content":"{{today}}: sum adds.\n"})
  response:
    status: 200
    type: text/event-stream
    shapes: |
      data: {"id":"chatcmpl-rLaaMCJTORVSKZlx8Xb1ufsl","object":"chat.completion.chunk","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"role":"assistant","content":"","refusal":null},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-rLaaMCJTORVSKZlx8Xb1ufsl","object":"chat.completion.chunk","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"tool_calls":[{"index":§,"id":§,"type":"function","function":{"name":"write_file","arguments":""}}]},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-rLaaMCJTORVSKZlx8Xb1ufsl","object":"chat.completion.chunk","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"tool_calls":[{"index":§,"function":{"arguments":§}}]},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-rLaaMCJTORVSKZlx8Xb1ufsl","object":"chat.completion.chunk","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{},"logprobs":null,"finish_reason":"tool_calls"}],"usage":null}¶¶
      data: {"id":"chatcmpl-rLaaMCJTORVSKZlx8Xb1ufsl","object":"chat.completion.chunk","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[],"usage":{"prompt_tokens":10,"completion_tokens":45,"total_tokens":55,"prompt_tokens_details":{"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}¶¶
      data: [DONE]¶¶
    events: |
      6 0
      0 1 0 "call_TAStRJ5PaSE26syr0ILAdNCa"
      0 2 0 "{\""
      0 2 0 "path"
      0 2 0 "\":\"{{tmp1}}"
      0 2 0 ""
      0 2 0 ""
      0 2 0 ""
      0 2 0 ""
      0 2 0 ""
      0 2 0 "/"
      0 2 0 "sum"
      0 2 0 "."
      0 2 0 "js"
      0 2 0 "\",\""
      0 2 0 "content"
      0 2 0 "\":\""
      0 2 0 "export"
      0 2 0 " const"
      0 2 0 " sum"
      0 2 0 " "
      0 2 0 "="
      0 2 0 " "
      0 2 0 "("
      0 2 0 "a"
      0 2 0 ","
      0 2 0 " b"
      0 2 0 ")"
      0 2 0 " "
      0 2 0 "=>"
      0 2 0 " a"
      0 2 0 " "
      0 2 0 "+"
      0 2 0 " b"
      0 2 0 "\\"
      0 2 0 "n"
      0 2 0 "\"}"
      0 1 1 "call_1dMjpDxPFXY77F6O5sYlwBsb"
      0 2 1 "{\""
      0 2 1 "path"
      0 2 1 "\":\"{{tmp1}}"
      0 2 1 ""
      0 2 1 ""
      0 2 1 ""
      0 2 1 ""
      0 2 1 ""
      0 2 1 "/"
      0 2 1 "CHANGES"
      0 2 1 "."
      0 2 1 "md"
      0 2 1 "\",\""
      0 2 1 "content"
      0 2 1 "\":\""
      0 2 1 "{{today}}"
      0 2 1 ""
      0 2 1 ""
      0 2 1 ""
      0 2 1 ""
      0 2 1 ":"
      0 2 1 " sum"
      0 2 1 " adds"
      0 2 1 ".\\"
      0 2 1 "n"
      0 2 1 "\"}"
      0 3
      0 4
      0 5
- call: 8
  request:
    continues: 7
    append:
      messages:
      - role: assistant
        content: null
        tool_calls: [{"id":"call_TAStRJ5PaSE26syr0ILAdNCa","type":"function","function":{"name":"write_file","arguments":"{\"path\":\"{{tmp1}}/sum.js\",\"content\":\"export const sum = (a, b) => a + b\\n\"}"}},{"id":"call_1dMjpDxPFXY77F6O5sYlwBsb","type":"function","function":{"name":"write_file","arguments":"{\"path\":\"{{tmp1}}/CHANGES.md\",\"content\":\"{{today}}: sum adds.\\n\"}"}}]
      - role: tool
        tool_call_id: call_TAStRJ5PaSE26syr0ILAdNCa
        content: "Wrote {{tmp1}}/sum.js"
      - role: tool
        tool_call_id: call_1dMjpDxPFXY77F6O5sYlwBsb
        content: "Wrote {{tmp1}}/CHANGES.md"
  # "Fixed {{tmp1}}/sum.js, which subtracted instead of adding."
  response:
    status: 200
    type: text/event-stream
    shapes: |
      data: {"id":"chatcmpl-qy01yAZ1eagqGlhHhfCKLYUi","object":"chat.completion.chunk","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"role":"assistant","content":"","refusal":null},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-qy01yAZ1eagqGlhHhfCKLYUi","object":"chat.completion.chunk","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"content":§},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-qy01yAZ1eagqGlhHhfCKLYUi","object":"chat.completion.chunk","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{},"logprobs":null,"finish_reason":"stop"}],"usage":null}¶¶
      data: {"id":"chatcmpl-qy01yAZ1eagqGlhHhfCKLYUi","object":"chat.completion.chunk","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[],"usage":{"prompt_tokens":10,"completion_tokens":17,"total_tokens":27,"prompt_tokens_details":{"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}¶¶
      data: [DONE]¶¶
    events: |
      5 0
      0 1 "Fixed"
      0 1 " "
      0 1 "{{tmp1}}"
      0 1 ""
      0 1 ""
      0 1 ""
      0 1 ""
      0 1 ""
      0 1 "/"
      0 1 "sum"
      0 1 "."
      0 1 "js"
      0 1 ","
      0 1 " which"
      0 1 " subtracted"
      0 1 " instead"
      0 1 " of"
      0 1 " adding"
      0 1 "."
      0 2
      0 3
      0 4
complete: true
