respool: 2
entries:
- call: 1
  at: 8
  request:
    url: http://127.0.0.1:45117/v1/messages
    headers:
      anthropic-version: "2023-06-01"
    body:
      model: scripted
      max_tokens: 8192
      system: You lead a code review.
      messages:
      - role: user
        content: Review src/.
      tools:
      - name: delegate
        description: Give a task to a reviewer.
        input_schema: {"type":"object","properties":{"task":{"type":"string"}},"required":["task"]}
      stream: true
  # -> delegate({"task":"Review src/retry.js"}), delegate({"task":"Review src/client.js"})
  response:
    status: 200
    type: text/event-stream
    events: |
      name = "delegate"
      34 message_start-0bb8 "msg_etipscywkymKFBxbddnhHp1w" 210 1
      6 ping-f3e8
      5 content_block_start-f2ab
      content_block_delta-6661:
      9 "The"
      11 " two"
      7 " files"
      6 " are"
      8 " independent"
      6 ","
      9 " so"
      8 " each"
      1 " can"
      7 " have"
      8 " its"
      3 " own"
      11 " reviewer"
      6 "."
      8 content_block_delta-3248 "c2NyaXB0ZWQgc2lnbmF0dXJlIG9mIG1zZ19ldGlwc2N5d2t5bUtGQnhiZGRuaEhwMXc="
      6 content_block_stop-1814 0
      8 content_block_start-541c 1 "toolu_kzMFYe89ftsJQAY41pu7hUo8"
      content_block_delta-644b:
      6 1 "{\""
      5 1 "task"
      5 1 "\":\""
      6 1 "Review"
      6 1 " src"
      6 1 "/"
      8 1 "retry"
      12 1 "."
      7 1 "js"
      7 1 "\"}"
      3 content_block_stop-1814 1
      8 content_block_start-541c 2 "toolu_j600u7DB7QlfvxtQyw5IeFoD"
      content_block_delta-644b:
      8 2 "{\""
      10 2 "task"
      8 2 "\":\""
      11 2 "Review"
      6 2 " src"
      6 2 "/"
      6 2 "client"
      6 2 "."
      7 2 "js"
      4 2 "\"}"
      7 content_block_stop-1814 2
      6 message_delta-7bf4 210 62
      5 message_stop-8f2f
- call: 2
  at: 354
  request:
    continues: 1
    changes:
    - set: /system
      to: You review one file.
    - set: /messages/0
      to:
        role: user
        content: Review src/retry.js
    - set: /tools/0
      to:
        name: read_file
        description: Read a file of the project.
        input_schema: {"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}
  # -> read_file({"path":"src/retry.js"})
  response:
    status: 200
    type: text/event-stream
    events: |
      17 message_start-0bb8 "msg_eRqPZhfU6ilAHtDuZHNuDexz" 140 1
      4 ping-f3e8
      5 content_block_start-68f0 "toolu_XMOmVRYFoLTpwzNPXrVVTEBJ" "read_file"
      content_block_delta-60d5:
      6 "{\""
      6 "path"
      9 "\":\""
      4 "src"
      6 "/"
      5 "retry"
      6 "."
      10 "js"
      7 "\"}"
      8 content_block_stop-3d81
      5 message_delta-7bf4 140 19
      7 message_stop-8f2f
- call: 3
  at: 467
  request:
    continues: 2
    append:
      messages:
      - role: assistant
        content: [{"type":"tool_use","id":"toolu_XMOmVRYFoLTpwzNPXrVVTEBJ","name":"read_file","input":{"path":"src/retry.js"}}]
      - role: user
        content: [{"type":"tool_result","tool_use_id":"toolu_XMOmVRYFoLTpwzNPXrVVTEBJ","content":"export const delay = (attempt) => 100 * 2 ** attempt\n"}]
  # "The delay has no upper limit."
  response:
    status: 200
    type: text/event-stream
    events: |
      24 message_start-0bb8 "msg_conOA5jmXQ8JszaDVq56aBh3" 188 1
      6 ping-f3e8
      5 content_block_start-639f
      content_block_delta-d5ab:
      8 "The"
      7 " delay"
      8 " has"
      6 " no"
      8 " upper"
      6 " limit"
      7 "."
      7 content_block_stop-3d81
      6 message_delta-9c5a 188 9
      11 message_stop-8f2f
- call: 4
  at: 589
  request:
    continues: 3
    changes:
    - set: /messages/0
      to:
        role: user
        content: Review src/client.js
    - splice: /messages
      at: 1
      drop: 2
      insert: []
  # -> read_file({"path":"src/client.js"})
  response:
    status: 200
    type: text/event-stream
    events: |
      42 message_start-0bb8 "msg_u4ysW92RgeoFF5UrUAkTpyTp" 140 1
      10 ping-f3e8
      12 content_block_start-68f0 "toolu_3Ly6qafeofWCZMJpG1eghke5" "read_file"
      content_block_delta-60d5:
      6 "{\""
      5 "path"
      6 "\":\""
      6 "src"
      5 "/"
      8 "client"
      8 "."
      6 "js"
      8 "\"}"
      22 content_block_stop-3d81
      45 message_delta-7bf4 140 19
      47 message_stop-8f2f
- call: 5
  at: 836
  request:
    continues: 4
    append:
      messages:
      - role: assistant
        content: [{"type":"tool_use","id":"toolu_3Ly6qafeofWCZMJpG1eghke5","name":"read_file","input":{"path":"src/client.js"}}]
      - role: user
        content: [{"type":"tool_result","tool_use_id":"toolu_3Ly6qafeofWCZMJpG1eghke5","content":"import { delay } from './retry.js'\n\nexport const MAX_ATTEMPTS = 3\n"}]
  # "It imports delay and never uses it."
  response:
    status: 200
    type: text/event-stream
    events: |
      127 message_start-0bb8 "msg_8gL0NDpmUZnjOe8eYKRkHf8e" 192 1
      1 ping-f3e8
      7 content_block_start-639f
      content_block_delta-d5ab:
      8 "It"
      8 " imports"
      6 " delay"
      6 " and"
      7 " never"
      7 " uses"
      8 " it"
      6 "."
      6 content_block_stop-3d81
      8 message_delta-9c5a 192 10
      12 message_stop-8f2f
- call: 6
  at: 1070
  request:
    continues: 1
    append:
      messages:
      - role: assistant
        content: [{"type":"thinking","thinking":"The two files are independent, so each can have its own reviewer.","signature":"c2NyaXB0ZWQgc2lnbmF0dXJlIG9mIG1zZ19ldGlwc2N5d2t5bUtGQnhiZGRuaEhwMXc="},{"type":"tool_use","id":"toolu_kzMFYe89ftsJQAY41pu7hUo8","name":"delegate","input":{"task":"Review src/retry.js"}},{"type":"tool_use","id":"toolu_j600u7DB7QlfvxtQyw5IeFoD","name":"delegate","input":{"task":"Review src/client.js"}}]
      - role: user
        content: [{"type":"tool_result","tool_use_id":"toolu_kzMFYe89ftsJQAY41pu7hUo8","content":"The delay has no upper limit."},{"type":"tool_result","tool_use_id":"toolu_j600u7DB7QlfvxtQyw5IeFoD","content":"It imports delay and never uses it."}]
  # "Two findings: the delay has no cap, and client.js has an unused import."
  response:
    status: 200
    type: text/event-stream
    events: |
      24 message_start-38ae "msg_v45OQCw6DcojyRpmpd51AfOp" 126 192 1
      6 ping-f3e8
      8 content_block_start-639f
      content_block_delta-d5ab:
      5 "Two"
      5 " findings"
      4 ":"
      5 " the"
      6 " delay"
      8 " has"
      7 " no"
      9 " cap"
      5 ","
      6 " and"
      13 " client"
      4 "."
      8 "js"
      5 " has"
      5 " an"
      6 " unused"
      12 " import"
      1 "."
      6 content_block_stop-3d81
      4 message_delta-6d28 126 192 21
      9 message_stop-8f2f
shapes: |
  content_block_delta-3248 event: content_block_delta¶data: {"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":§}}¶¶
  content_block_delta-60d5 event: content_block_delta¶data: {"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":§}}¶¶
  content_block_delta-644b event: content_block_delta¶data: {"type":"content_block_delta","index":§,"delta":{"type":"input_json_delta","partial_json":§}}¶¶
  content_block_delta-6661 event: content_block_delta¶data: {"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":§}}¶¶
  content_block_delta-d5ab event: content_block_delta¶data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":§}}¶¶
  content_block_start-541c event: content_block_start¶data: {"type":"content_block_start","index":§,"content_block":{"type":"tool_use","id":§,"name":¤$name;,"input":{}}}¶¶
  content_block_start-639f event: content_block_start¶data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}¶¶
  content_block_start-68f0 event: content_block_start¶data: {"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":§,"name":§,"input":{}}}¶¶
  content_block_start-f2ab event: content_block_start¶data: {"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"","signature":""}}¶¶
  content_block_stop-1814 event: content_block_stop¶data: {"type":"content_block_stop","index":§}¶¶
  content_block_stop-3d81 event: content_block_stop¶data: {"type":"content_block_stop","index":0}¶¶
  message_delta-6d28 event: message_delta¶data: {"type":"message_delta","delta":{"stop_reason":"end_turn","stop_sequence":null},"usage":{"input_tokens":§,"cache_creation_input_tokens":null,"cache_read_input_tokens":§,"output_tokens":§}}¶¶
  message_delta-7bf4 event: message_delta¶data: {"type":"message_delta","delta":{"stop_reason":"tool_use","stop_sequence":null},"usage":{"input_tokens":§,"cache_creation_input_tokens":null,"cache_read_input_tokens":0,"output_tokens":§}}¶¶
  message_delta-9c5a event: message_delta¶data: {"type":"message_delta","delta":{"stop_reason":"end_turn","stop_sequence":null},"usage":{"input_tokens":§,"cache_creation_input_tokens":null,"cache_read_input_tokens":0,"output_tokens":§}}¶¶
  message_start-0bb8 event: message_start¶data: {"type":"message_start","message":{"id":§,"type":"message","role":"assistant","model":"scripted","content":[],"stop_reason":null,"stop_sequence":null,"usage":{"input_tokens":§,"cache_creation_input_tokens":null,"cache_read_input_tokens":0,"output_tokens":§,"service_tier":"standard"}}}¶¶
  message_start-38ae event: message_start¶data: {"type":"message_start","message":{"id":§,"type":"message","role":"assistant","model":"scripted","content":[],"stop_reason":null,"stop_sequence":null,"usage":{"input_tokens":§,"cache_creation_input_tokens":null,"cache_read_input_tokens":§,"output_tokens":§,"service_tier":"standard"}}}¶¶
  message_stop-8f2f event: message_stop¶data: {"type":"message_stop"}¶¶
  ping-f3e8 event: ping¶data: {"type":"ping"}¶¶
complete: true
