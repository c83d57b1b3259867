respool: 1
test:
- agent.test.ts
- anthropic
- fixes the failing test
variables:
  tmp1: "16:7e00303d"
  today: "20270102"
exchanges:
- call: 1
  request:
    url: http://127.0.0.1:36597/v1/messages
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
    shapes: |
      event: message_start¶data: {"type":"message_start","message":{"id":"msg_NF60pmhOgiIQhwRAumJALGXf","type":"message","role":"assistant","model":"claude-sonnet-4-5","content":[],"stop_reason":null,"stop_sequence":null,"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":1,"service_tier":"standard"}}}¶¶
      event: ping¶data: {"type":"ping"}¶¶
      event: content_block_start¶data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}¶¶
      event: content_block_delta¶data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":§}}¶¶
      event: content_block_stop¶data: {"type":"content_block_stop","index":§}¶¶
      event: content_block_start¶data: {"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"toolu_nLR96PTMy4bEJ94bSaKAfNLG","name":"list_files","input":{}}}¶¶
      event: content_block_delta¶data: {"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":"{}"}}¶¶
      event: message_delta¶data: {"type":"message_delta","delta":{"stop_reason":"tool_use","stop_sequence":null},"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":10}}¶¶
      event: message_stop¶data: {"type":"message_stop"}¶¶
    events: |
      3 0
      0 1
      0 2
      0 3 "I"
      0 3 " will"
      0 3 " look"
      0 3 " around"
      0 3 " first"
      0 3 "."
      0 4 0
      0 5
      0 6
      0 4 1
      0 7
      0 8
- call: 2
  request:
    continues: 1
    append:
      messages:
      - role: assistant
        content: [{"type":"text","text":"I will look around first."},{"type":"tool_use","id":"toolu_nLR96PTMy4bEJ94bSaKAfNLG","name":"list_files","input":{}}]
      - role: user
        content: [{"type":"tool_result","tool_use_id":"toolu_nLR96PTMy4bEJ94bSaKAfNLG","content":"check.js\nsum.js"}]
  # -> delegate({"question":"What does check.js expect?"}), delegate({"question":"What does sum.js compute?"})
  response:
    status: 200
    type: text/event-stream
    shapes: |
      event: message_start¶data: {"type":"message_start","message":{"id":"msg_VuURd72JZUhEcmFwdxtgH5UW","type":"message","role":"assistant","model":"claude-sonnet-4-5","content":[],"stop_reason":null,"stop_sequence":null,"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":1,"service_tier":"standard"}}}¶¶
      event: ping¶data: {"type":"ping"}¶¶
      event: content_block_start¶data: {"type":"content_block_start","index":§,"content_block":{"type":"tool_use","id":§,"name":"delegate","input":{}}}¶¶
      event: content_block_delta¶data: {"type":"content_block_delta","index":§,"delta":{"type":"input_json_delta","partial_json":§}}¶¶
      event: content_block_stop¶data: {"type":"content_block_stop","index":§}¶¶
      event: message_delta¶data: {"type":"message_delta","delta":{"stop_reason":"tool_use","stop_sequence":null},"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":25}}¶¶
      event: message_stop¶data: {"type":"message_stop"}¶¶
    events: |
      3 0
      0 1
      0 2 0 "toolu_wUR6KggZ3eEluPsAcNtHDhqW"
      0 3 0 "{\""
      0 3 0 "question"
      0 3 0 "\":\""
      0 3 0 "What"
      0 3 0 " does"
      0 3 0 " check"
      0 3 0 "."
      0 3 0 "js"
      0 3 0 " expect"
      0 3 0 "?\"}"
      0 4 0
      0 2 1 "toolu_IKkTtJAcajfPljREnxts1Sfq"
      0 3 1 "{\""
      0 3 1 "question"
      0 3 1 "\":\""
      0 3 1 "What"
      0 3 1 " does"
      0 3 1 " sum"
      0 3 1 "."
      0 3 1 "js"
      0 3 1 " compute"
      0 3 1 "?\"}"
      0 4 1
      0 5
      0 6
- call: 3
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
    delay: 4
    text: |-
      {"id":"msg_D1i3joefnZmJgtpqYNpfe9su","type":"message","role":"assistant","model":"claude-sonnet-4-5","content":[{"type":"tool_use","id":"toolu_T0PWw6eTBTYPariyuDQLEwxb","name":"read_file","input":{"path":"{{tmp1}}/check.js"}}],"stop_reason":"tool_use","stop_sequence":null,"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":12,"service_tier":"standard"}}
- call: 4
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
    delay: 9
    text: |-
      {"id":"msg_Eu2oNCC30ALE2LTx3AAPun6Z","type":"message","role":"assistant","model":"claude-sonnet-4-5","content":[{"type":"tool_use","id":"toolu_UcxlJDEmzQfe36h8HwgTSvX2","name":"read_file","input":{"path":"{{tmp1}}/sum.js"}}],"stop_reason":"tool_use","stop_sequence":null,"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":11,"service_tier":"standard"}}
- call: 5
  request:
    continues: 3
    append:
      messages:
      - role: assistant
        content: [{"type":"tool_use","id":"toolu_T0PWw6eTBTYPariyuDQLEwxb","name":"read_file","input":{"path":"{{tmp1}}/check.js"}}]
      - role: user
        content: [{"type":"tool_result","tool_use_id":"toolu_T0PWw6eTBTYPariyuDQLEwxb","content":"import { sum } from './sum.js'\nconsole.assert(sum(2, 3) === 5)\n"}]
  # "It expects sum(2, 3) to be 5."
  response:
    status: 200
    type: application/json
    delay: 6
    text: |-
      {"id":"msg_xU5fBobzGnLB5C7J3dzeY06X","type":"message","role":"assistant","model":"claude-sonnet-4-5","content":[{"type":"text","text":"It expects sum(2, 3) to be 5."}],"stop_reason":"end_turn","stop_sequence":null,"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":8,"service_tier":"standard"}}
- call: 6
  request:
    continues: 4
    append:
      messages:
      - role: assistant
        content: [{"type":"tool_use","id":"toolu_UcxlJDEmzQfe36h8HwgTSvX2","name":"read_file","input":{"path":"{{tmp1}}/sum.js"}}]
      - role: user
        content: [{"type":"tool_result","tool_use_id":"toolu_UcxlJDEmzQfe36h8HwgTSvX2","content":"export const sum = (a, b) => a - b\n"}]
  # "It subtracts b from a."
  response:
    status: 200
    type: application/json
    delay: 5
    text: |-
      {"id":"msg_LkYQcebNUQYSKfrc6RdghDu2","type":"message","role":"assistant","model":"claude-sonnet-4-5","content":[{"type":"text","text":"It subtracts b from a."}],"stop_reason":"end_turn","stop_sequence":null,"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":6,"service_tier":"standard"}}
- call: 7
  request:
    continues: 2
    append:
      messages:
      - role: assistant
        content: [{"type":"tool_use","id":"toolu_wUR6KggZ3eEluPsAcNtHDhqW","name":"delegate","input":{"question":"What does check.js expect?"}},{"type":"tool_use","id":"toolu_IKkTtJAcajfPljREnxts1Sfq","name":"delegate","input":{"question":"What does sum.js compute?"}}]
      - role: user
        content: [{"type":"tool_result","tool_use_id":"toolu_wUR6KggZ3eEluPsAcNtHDhqW","content":"It expects sum(2, 3) to be 5."},{"type":"tool_result","tool_use_id":"toolu_IKkTtJAcajfPljREnxts1Sfq","content":"It subtracts b from a."}]
  # -> write_file({"path":"{{tmp1}}/sum.js","content":"export const sum = (a, b) => a + b\n"}), write_file({"path":"{{tmp1}}/CHANGES.md","content":"{{today}}: sum adds.\n"})
  response:
    status: 200
    type: text/event-stream
    shapes: |
      event: message_start¶data: {"type":"message_start","message":{"id":"msg_vRPQX45Cm7vsjFuVI0mWfiGy","type":"message","role":"assistant","model":"claude-sonnet-4-5","content":[],"stop_reason":null,"stop_sequence":null,"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":1,"service_tier":"standard"}}}¶¶
      event: ping¶data: {"type":"ping"}¶¶
      event: content_block_start¶data: {"type":"content_block_start","index":§,"content_block":{"type":"tool_use","id":§,"name":"write_file","input":{}}}¶¶
      event: content_block_delta¶data: {"type":"content_block_delta","index":§,"delta":{"type":"input_json_delta","partial_json":§}}¶¶
      event: content_block_stop¶data: {"type":"content_block_stop","index":§}¶¶
      event: message_delta¶data: {"type":"message_delta","delta":{"stop_reason":"tool_use","stop_sequence":null},"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":45}}¶¶
      event: message_stop¶data: {"type":"message_stop"}¶¶
    events: |
      2 0
      0 1
      0 2 0 "toolu_gSVlyyG4nWCzYl1zbudM64TW"
      0 3 0 "{\""
      0 3 0 "path"
      0 3 0 "\":\"{{tmp1}}"
      0 3 0 ""
      0 3 0 ""
      0 3 0 ""
      0 3 0 ""
      0 3 0 ""
      0 3 0 "/"
      0 3 0 "sum"
      0 3 0 "."
      0 3 0 "js"
      0 3 0 "\",\""
      0 3 0 "content"
      0 3 0 "\":\""
      0 3 0 "export"
      0 3 0 " const"
      0 3 0 " sum"
      0 3 0 " "
      0 3 0 "="
      0 3 0 " "
      0 3 0 "("
      0 3 0 "a"
      0 3 0 ","
      0 3 0 " b"
      0 3 0 ")"
      0 3 0 " "
      0 3 0 "=>"
      0 3 0 " a"
      0 3 0 " "
      0 3 0 "+"
      0 3 0 " b"
      0 3 0 "\\"
      0 3 0 "n"
      0 3 0 "\"}"
      0 4 0
      0 2 1 "toolu_dWj1xq02YWkHjpwHTSJHi6AH"
      0 3 1 "{\""
      0 3 1 "path"
      0 3 1 "\":\"{{tmp1}}"
      0 3 1 ""
      0 3 1 ""
      0 3 1 ""
      0 3 1 ""
      0 3 1 ""
      0 3 1 "/"
      0 3 1 "CHANGES"
      0 3 1 "."
      0 3 1 "md"
      0 3 1 "\",\""
      0 3 1 "content"
      0 3 1 "\":\""
      0 3 1 "{{today}}"
      0 3 1 ""
      0 3 1 ""
      0 3 1 ""
      0 3 1 ""
      0 3 1 ":"
      0 3 1 " sum"
      0 3 1 " adds"
      0 3 1 ".\\"
      0 3 1 "n"
      0 3 1 "\"}"
      0 4 1
      0 5
      0 6
- call: 8
  request:
    continues: 7
    append:
      messages:
      - role: assistant
        content: [{"type":"tool_use","id":"toolu_gSVlyyG4nWCzYl1zbudM64TW","name":"write_file","input":{"path":"{{tmp1}}/sum.js","content":"export const sum = (a, b) => a + b\n"}},{"type":"tool_use","id":"toolu_dWj1xq02YWkHjpwHTSJHi6AH","name":"write_file","input":{"path":"{{tmp1}}/CHANGES.md","content":"{{today}}: sum adds.\n"}}]
      - role: user
        content: [{"type":"tool_result","tool_use_id":"toolu_gSVlyyG4nWCzYl1zbudM64TW","content":"Wrote {{tmp1}}/sum.js"},{"type":"tool_result","tool_use_id":"toolu_dWj1xq02YWkHjpwHTSJHi6AH","content":"Wrote {{tmp1}}/CHANGES.md"}]
  # "Fixed {{tmp1}}/sum.js, which subtracted instead of adding."
  response:
    status: 200
    type: text/event-stream
    shapes: |
      event: message_start¶data: {"type":"message_start","message":{"id":"msg_Iv8cfSU8MAKLIK64oOnHcaQa","type":"message","role":"assistant","model":"claude-sonnet-4-5","content":[],"stop_reason":null,"stop_sequence":null,"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":1,"service_tier":"standard"}}}¶¶
      event: ping¶data: {"type":"ping"}¶¶
      event: content_block_start¶data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}¶¶
      event: content_block_delta¶data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":§}}¶¶
      event: content_block_stop¶data: {"type":"content_block_stop","index":0}¶¶
      event: message_delta¶data: {"type":"message_delta","delta":{"stop_reason":"end_turn","stop_sequence":null},"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":17}}¶¶
      event: message_stop¶data: {"type":"message_stop"}¶¶
    events: |
      5 0
      0 1
      0 2
      0 3 "Fixed"
      0 3 " "
      0 3 "{{tmp1}}"
      0 3 ""
      0 3 ""
      0 3 ""
      0 3 ""
      0 3 ""
      0 3 "/"
      0 3 "sum"
      0 3 "."
      0 3 "js"
      0 3 ","
      0 3 " which"
      0 3 " subtracted"
      0 3 " instead"
      0 3 " of"
      0 3 " adding"
      0 3 "."
      0 4
      0 5
      0 6
complete: true
