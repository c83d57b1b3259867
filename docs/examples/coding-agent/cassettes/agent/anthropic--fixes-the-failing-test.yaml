respool: 2
test:
- agent.test.ts
- anthropic
- fixes the failing test
variables:
  tmp1: "16:ed60c63b"
  today: "20270104"
entries:
- call: 1
  at: 40
  request:
    url: http://127.0.0.1:38039/v1/messages
    headers:
      anthropic-beta: structured-outputs-2025-11-13
      anthropic-version: "2023-06-01"
    body:
      model: claude-sonnet-4-5
      max_tokens: 64000
      system:
      - type: text
        text: |-
          You are a coding agent working in {{tmp1}}.
          Today is {{today}}.
          Never delete files without asking.
      messages:
      - role: user
        content:
        - type: text
          text: check.js fails. Fix the code, and note the fix in CHANGES.md.
      tools:
      - name: list_files
        description: List the files of the project.
        input_schema: {"$schema":"http://json-schema.org/draft-07/schema#","type":"object","properties":{},"additionalProperties":false}
        eager_input_streaming: true
      - name: read_file
        description: Read a file.
        input_schema: {"$schema":"http://json-schema.org/draft-07/schema#","type":"object","properties":{"path":{"type":"string"}},"required":["path"],"additionalProperties":false}
        eager_input_streaming: true
      - name: write_file
        description: Create or replace a file.
        input_schema: {"$schema":"http://json-schema.org/draft-07/schema#","type":"object","properties":{"path":{"type":"string"},"content":{"type":"string"}},"required":["path","content"],"additionalProperties":false}
        eager_input_streaming: true
      - name: delegate
        description: Give a question to a read-only sub-agent.
        input_schema: {"$schema":"http://json-schema.org/draft-07/schema#","type":"object","properties":{"question":{"type":"string"}},"required":["question"],"additionalProperties":false}
        eager_input_streaming: true
      tool_choice:
        type: auto
      stream: true
  # "I will look around first." -> list_files({})
  response:
    status: 200
    type: text/event-stream
    events: |
      18 message_start-dd96 "msg_G6UHT9BpNLPl1VtJvJkjDBxN" 10 1
      0 ping-f3e8
      0 content_block_start-639f
      content_block_delta-d5ab:
      0 "I"
      0 " will"
      0 " look"
      0 " around"
      0 " first"
      0 "."
      0 content_block_stop-1814 0
      0 content_block_start-b2c9 "toolu_ChwHDpsWLLh5XPKjPHLAmHkW" "list_files"
      0 content_block_delta-aa06 "{}"
      0 content_block_stop-1814 1
      0 message_delta-5b7c 10 10
      0 message_stop-8f2f
- call: 2
  at: 105
  waits: |
    end after call 4 began
  request:
    continues: 1
    append:
      messages:
      - role: assistant
        content: [{"type":"text","text":"I will look around first."},{"type":"tool_use","id":"toolu_ChwHDpsWLLh5XPKjPHLAmHkW","name":"list_files","input":{}}]
      - role: user
        content: [{"type":"tool_result","tool_use_id":"toolu_ChwHDpsWLLh5XPKjPHLAmHkW","content":"check.js\nsum.js"}]
  # -> delegate({"question":"What does check.js expect?"}), delegate({"question":"What does sum.js compute?"})
  response:
    status: 200
    type: text/event-stream
    events: |
      name = "delegate"
      15 message_start-dd96 "msg_QHhF1AS4EJu9qsHvIOHeNESl" 10 1
      0 ping-f3e8
      0 content_block_start-541c 0 "toolu_Zk2hlahmEkfQavoMSAcbBmwf"
      content_block_delta-644b:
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
      0 content_block_stop-1814 0
      0 content_block_start-541c 1 "toolu_onmwbA6cciybLvkL5CCHQl8B"
      content_block_delta-644b:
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
      0 content_block_stop-1814 1
      0 message_delta-5b7c 10 25
      0 message_stop-8f2f
- call: 3
  at: 161
  waits: |
    event 1 after call 4 began
    event 1 after call 2 ended
  request:
    continues: 2
    changes:
    - remove: /stream
    - set: /system/0
      to:
        type: text
        text: "You answer questions about the code in {{tmp1}}. Be brief."
    - set: /messages/0
      to:
        role: user
        content:
        - type: text
          text: What does check.js expect?
    - splice: /messages
      at: 1
      drop: 2
      insert: []
    - remove: /tools/0/eager_input_streaming
    - remove: /tools/1/eager_input_streaming
    - splice: /tools
      at: 2
      drop: 2
      insert: []
  # -> read_file({"path":"{{tmp1}}/check.js"})
  response:
    status: 200
    type: application/json
    delay: 37
    text: |-
      {"id":"msg_SgpU0UlkySrQcArq3jFfwf2W","type":"message","role":"assistant","model":"claude-sonnet-4-5","content":[{"type":"tool_use","id":"toolu_AtBzLml458oh7uJQ2AROXZvR","name":"read_file","input":{"path":"{{tmp1}}/check.js"}}],"stop_reason":"tool_use","stop_sequence":null,"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":12,"service_tier":"standard"}}
- call: 4
  at: 163
  waits: |
    event 1 after call 3 ended
  request:
    continues: 3
    changes:
    - set: /messages/0
      to:
        role: user
        content:
        - type: text
          text: What does sum.js compute?
  # -> read_file({"path":"{{tmp1}}/sum.js"})
  response:
    status: 200
    type: application/json
    delay: 70
    text: |-
      {"id":"msg_WMDQSl9ooxBKAlQiBkPQJj5U","type":"message","role":"assistant","model":"claude-sonnet-4-5","content":[{"type":"tool_use","id":"toolu_7Vbeqof2nQj9aMnY7ohmshyP","name":"read_file","input":{"path":"{{tmp1}}/sum.js"}}],"stop_reason":"tool_use","stop_sequence":null,"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":11,"service_tier":"standard"}}
- call: 5
  at: 247
  waits: |
    event 1 after call 6 began
  request:
    continues: 3
    append:
      messages:
      - role: assistant
        content: [{"type":"tool_use","id":"toolu_AtBzLml458oh7uJQ2AROXZvR","name":"read_file","input":{"path":"{{tmp1}}/check.js"}}]
      - role: user
        content: [{"type":"tool_result","tool_use_id":"toolu_AtBzLml458oh7uJQ2AROXZvR","content":"import { sum } from './sum.js'\nconsole.assert(sum(2, 3) === 5)\n"}]
  # "It expects sum(2, 3) to be 5."
  response:
    status: 200
    type: application/json
    delay: 26
    text: |-
      {"id":"msg_uS32UhEaDkfK0dS5WN1WgXRH","type":"message","role":"assistant","model":"claude-sonnet-4-5","content":[{"type":"text","text":"It expects sum(2, 3) to be 5."}],"stop_reason":"end_turn","stop_sequence":null,"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":8,"service_tier":"standard"}}
- call: 6
  at: 261
  waits: |
    event 1 after call 5 ended
  request:
    continues: 4
    append:
      messages:
      - role: assistant
        content: [{"type":"tool_use","id":"toolu_7Vbeqof2nQj9aMnY7ohmshyP","name":"read_file","input":{"path":"{{tmp1}}/sum.js"}}]
      - role: user
        content: [{"type":"tool_result","tool_use_id":"toolu_7Vbeqof2nQj9aMnY7ohmshyP","content":"export const sum = (a, b) => a - b\n"}]
  # "It subtracts b from a."
  response:
    status: 200
    type: application/json
    delay: 23
    text: |-
      {"id":"msg_QzBPp4Es0SsEWrb0LagTH21k","type":"message","role":"assistant","model":"claude-sonnet-4-5","content":[{"type":"text","text":"It subtracts b from a."}],"stop_reason":"end_turn","stop_sequence":null,"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":6,"service_tier":"standard"}}
- call: 7
  at: 294
  request:
    continues: 2
    append:
      messages:
      - role: assistant
        content: [{"type":"tool_use","id":"toolu_Zk2hlahmEkfQavoMSAcbBmwf","name":"delegate","input":{"question":"What does check.js expect?"}},{"type":"tool_use","id":"toolu_onmwbA6cciybLvkL5CCHQl8B","name":"delegate","input":{"question":"What does sum.js compute?"}}]
      - role: user
        content: [{"type":"tool_result","tool_use_id":"toolu_Zk2hlahmEkfQavoMSAcbBmwf","content":"It expects sum(2, 3) to be 5."},{"type":"tool_result","tool_use_id":"toolu_onmwbA6cciybLvkL5CCHQl8B","content":"It subtracts b from a."}]
  # -> write_file({"path":"{{tmp1}}/sum.js","content":"export const sum = (a, b) => a + b\n"}), write_file({"path":"{{tmp1}}/CHANGES.md","content":"{{today}}: sum adds.\n"})
  response:
    status: 200
    type: text/event-stream
    events: |
      name = "write_file"
      18 message_start-dd96 "msg_mrz5tvc94pWOswoFp4BzpfBZ" 10 1
      0 ping-f3e8
      0 content_block_start-541c 0 "toolu_xxI2LQvR3jo3LY92VoU1WqSC"
      content_block_delta-644b:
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
      0 content_block_stop-1814 0
      0 content_block_start-541c 1 "toolu_4hZDsNCu4asNyTfczdcH3XfP"
      content_block_delta-644b:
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
      0 content_block_stop-1814 1
      0 message_delta-5b7c 10 45
      0 message_stop-8f2f
- call: 8
  at: 400
  request:
    continues: 7
    append:
      messages:
      - role: assistant
        content: [{"type":"tool_use","id":"toolu_xxI2LQvR3jo3LY92VoU1WqSC","name":"write_file","input":{"path":"{{tmp1}}/sum.js","content":"export const sum = (a, b) => a + b\n"}},{"type":"tool_use","id":"toolu_4hZDsNCu4asNyTfczdcH3XfP","name":"write_file","input":{"path":"{{tmp1}}/CHANGES.md","content":"{{today}}: sum adds.\n"}}]
      - role: user
        content: [{"type":"tool_result","tool_use_id":"toolu_xxI2LQvR3jo3LY92VoU1WqSC","content":"Wrote {{tmp1}}/sum.js"},{"type":"tool_result","tool_use_id":"toolu_4hZDsNCu4asNyTfczdcH3XfP","content":"Wrote {{tmp1}}/CHANGES.md"}]
  # "Fixed {{tmp1}}/sum.js, which subtracted instead of adding."
  response:
    status: 200
    type: text/event-stream
    events: |
      18 message_start-dd96 "msg_XeTF8q0dhvUkTgmIxitl9gn3" 10 1
      0 ping-f3e8
      0 content_block_start-639f
      content_block_delta-d5ab:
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
      0 content_block_stop-3d81
      0 message_delta-7bd0 10 17
      0 message_stop-8f2f
shapes: |
  content_block_delta-644b event: content_block_delta¶data: {"type":"content_block_delta","index":§,"delta":{"type":"input_json_delta","partial_json":§}}¶¶
  content_block_delta-aa06 event: content_block_delta¶data: {"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":§}}¶¶
  content_block_delta-d5ab event: content_block_delta¶data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":§}}¶¶
  content_block_start-541c event: content_block_start¶data: {"type":"content_block_start","index":§,"content_block":{"type":"tool_use","id":§,"name":¤$name;,"input":{}}}¶¶
  content_block_start-639f event: content_block_start¶data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}¶¶
  content_block_start-b2c9 event: content_block_start¶data: {"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":§,"name":§,"input":{}}}¶¶
  content_block_stop-1814 event: content_block_stop¶data: {"type":"content_block_stop","index":§}¶¶
  content_block_stop-3d81 event: content_block_stop¶data: {"type":"content_block_stop","index":0}¶¶
  message_delta-5b7c event: message_delta¶data: {"type":"message_delta","delta":{"stop_reason":"tool_use","stop_sequence":null},"usage":{"input_tokens":§,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":§}}¶¶
  message_delta-7bd0 event: message_delta¶data: {"type":"message_delta","delta":{"stop_reason":"end_turn","stop_sequence":null},"usage":{"input_tokens":§,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":§}}¶¶
  message_start-dd96 event: message_start¶data: {"type":"message_start","message":{"id":§,"type":"message","role":"assistant","model":"claude-sonnet-4-5","content":[],"stop_reason":null,"stop_sequence":null,"usage":{"input_tokens":§,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":§,"service_tier":"standard"}}}¶¶
  message_stop-8f2f event: message_stop¶data: {"type":"message_stop"}¶¶
  ping-f3e8 event: ping¶data: {"type":"ping"}¶¶
complete: true
