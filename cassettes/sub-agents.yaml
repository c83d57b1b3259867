respool: 1
exchanges:
- call: 1
  request:
    url: http://127.0.0.1:44793/v1/messages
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
    shapes: |
      event: message_start¶data: {"type":"message_start","message":{"id":"msg_etipscywkymKFBxbddnhHp1w","type":"message","role":"assistant","model":"scripted","content":[],"stop_reason":null,"stop_sequence":null,"usage":{"input_tokens":210,"cache_creation_input_tokens":null,"cache_read_input_tokens":0,"output_tokens":1,"service_tier":"standard"}}}¶¶
      event: ping¶data: {"type":"ping"}¶¶
      event: content_block_start¶data: {"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"","signature":""}}¶¶
      event: content_block_delta¶data: {"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":§}}¶¶
      event: content_block_delta¶data: {"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"c2NyaXB0ZWQgc2lnbmF0dXJlIG9mIG1zZ19ldGlwc2N5d2t5bUtGQnhiZGRuaEhwMXc="}}¶¶
      event: content_block_stop¶data: {"type":"content_block_stop","index":§}¶¶
      event: content_block_start¶data: {"type":"content_block_start","index":§,"content_block":{"type":"tool_use","id":§,"name":"delegate","input":{}}}¶¶
      event: content_block_delta¶data: {"type":"content_block_delta","index":§,"delta":{"type":"input_json_delta","partial_json":§}}¶¶
      event: message_delta¶data: {"type":"message_delta","delta":{"stop_reason":"tool_use","stop_sequence":null},"usage":{"input_tokens":210,"cache_creation_input_tokens":null,"cache_read_input_tokens":0,"output_tokens":62}}¶¶
      event: message_stop¶data: {"type":"message_stop"}¶¶
    events: |
      10 0
      5 1
      5 2
      6 3 "The"
      5 3 " two"
      5 3 " files"
      6 3 " are"
      5 3 " independent"
      5 3 ","
      5 3 " so"
      6 3 " each"
      4 3 " can"
      5 3 " have"
      5 3 " its"
      6 3 " own"
      4 3 " reviewer"
      5 3 "."
      5 4
      6 5 0
      4 6 1 "toolu_kzMFYe89ftsJQAY41pu7hUo8"
      5 7 1 "{\""
      6 7 1 "task"
      5 7 1 "\":\""
      5 7 1 "Review"
      6 7 1 " src"
      4 7 1 "/"
      5 7 1 "retry"
      5 7 1 "."
      6 7 1 "js"
      4 7 1 "\"}"
      5 5 1
      6 6 2 "toolu_j600u7DB7QlfvxtQyw5IeFoD"
      5 7 2 "{\""
      5 7 2 "task"
      6 7 2 "\":\""
      4 7 2 "Review"
      5 7 2 " src"
      5 7 2 "/"
      6 7 2 "client"
      4 7 2 "."
      5 7 2 "js"
      6 7 2 "\"}"
      5 5 2
      5 8
      6 9
- call: 2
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
    shapes: |
      event: message_start¶data: {"type":"message_start","message":{"id":"msg_eRqPZhfU6ilAHtDuZHNuDexz","type":"message","role":"assistant","model":"scripted","content":[],"stop_reason":null,"stop_sequence":null,"usage":{"input_tokens":140,"cache_creation_input_tokens":null,"cache_read_input_tokens":0,"output_tokens":1,"service_tier":"standard"}}}¶¶
      event: ping¶data: {"type":"ping"}¶¶
      event: content_block_start¶data: {"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"toolu_XMOmVRYFoLTpwzNPXrVVTEBJ","name":"read_file","input":{}}}¶¶
      event: content_block_delta¶data: {"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":§}}¶¶
      event: content_block_stop¶data: {"type":"content_block_stop","index":0}¶¶
      event: message_delta¶data: {"type":"message_delta","delta":{"stop_reason":"tool_use","stop_sequence":null},"usage":{"input_tokens":140,"cache_creation_input_tokens":null,"cache_read_input_tokens":0,"output_tokens":19}}¶¶
      event: message_stop¶data: {"type":"message_stop"}¶¶
    events: |
      8 0
      6 1
      5 2
      5 3 "{\""
      6 3 "path"
      5 3 "\":\""
      5 3 "src"
      6 3 "/"
      5 3 "retry"
      5 3 "."
      5 3 "js"
      6 3 "\"}"
      5 4
      5 5
      6 6
- call: 3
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
    shapes: |
      event: message_start¶data: {"type":"message_start","message":{"id":"msg_conOA5jmXQ8JszaDVq56aBh3","type":"message","role":"assistant","model":"scripted","content":[],"stop_reason":null,"stop_sequence":null,"usage":{"input_tokens":188,"cache_creation_input_tokens":null,"cache_read_input_tokens":0,"output_tokens":1,"service_tier":"standard"}}}¶¶
      event: ping¶data: {"type":"ping"}¶¶
      event: content_block_start¶data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}¶¶
      event: content_block_delta¶data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":§}}¶¶
      event: content_block_stop¶data: {"type":"content_block_stop","index":0}¶¶
      event: message_delta¶data: {"type":"message_delta","delta":{"stop_reason":"end_turn","stop_sequence":null},"usage":{"input_tokens":188,"cache_creation_input_tokens":null,"cache_read_input_tokens":0,"output_tokens":9}}¶¶
      event: message_stop¶data: {"type":"message_stop"}¶¶
    events: |
      7 0
      5 1
      6 2
      5 3 "The"
      5 3 " delay"
      6 3 " has"
      5 3 " no"
      5 3 " upper"
      5 3 " limit"
      5 3 "."
      5 4
      5 5
      6 6
- call: 4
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
    shapes: |
      event: message_start¶data: {"type":"message_start","message":{"id":"msg_u4ysW92RgeoFF5UrUAkTpyTp","type":"message","role":"assistant","model":"scripted","content":[],"stop_reason":null,"stop_sequence":null,"usage":{"input_tokens":140,"cache_creation_input_tokens":null,"cache_read_input_tokens":0,"output_tokens":1,"service_tier":"standard"}}}¶¶
      event: ping¶data: {"type":"ping"}¶¶
      event: content_block_start¶data: {"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"toolu_3Ly6qafeofWCZMJpG1eghke5","name":"read_file","input":{}}}¶¶
      event: content_block_delta¶data: {"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":§}}¶¶
      event: content_block_stop¶data: {"type":"content_block_stop","index":0}¶¶
      event: message_delta¶data: {"type":"message_delta","delta":{"stop_reason":"tool_use","stop_sequence":null},"usage":{"input_tokens":140,"cache_creation_input_tokens":null,"cache_read_input_tokens":0,"output_tokens":19}}¶¶
      event: message_stop¶data: {"type":"message_stop"}¶¶
    events: |
      8 0
      5 1
      5 2
      4 3 "{\""
      6 3 "path"
      5 3 "\":\""
      5 3 "src"
      5 3 "/"
      6 3 "client"
      6 3 "."
      5 3 "js"
      4 3 "\"}"
      6 4
      5 5
      5 6
- call: 5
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
    shapes: |
      event: message_start¶data: {"type":"message_start","message":{"id":"msg_8gL0NDpmUZnjOe8eYKRkHf8e","type":"message","role":"assistant","model":"scripted","content":[],"stop_reason":null,"stop_sequence":null,"usage":{"input_tokens":192,"cache_creation_input_tokens":null,"cache_read_input_tokens":0,"output_tokens":1,"service_tier":"standard"}}}¶¶
      event: ping¶data: {"type":"ping"}¶¶
      event: content_block_start¶data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}¶¶
      event: content_block_delta¶data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":§}}¶¶
      event: content_block_stop¶data: {"type":"content_block_stop","index":0}¶¶
      event: message_delta¶data: {"type":"message_delta","delta":{"stop_reason":"end_turn","stop_sequence":null},"usage":{"input_tokens":192,"cache_creation_input_tokens":null,"cache_read_input_tokens":0,"output_tokens":10}}¶¶
      event: message_stop¶data: {"type":"message_stop"}¶¶
    events: |
      8 0
      4 1
      5 2
      6 3 "It"
      5 3 " imports"
      5 3 " delay"
      5 3 " and"
      6 3 " never"
      4 3 " uses"
      5 3 " it"
      6 3 "."
      5 4
      5 5
      6 6
- call: 6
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
    shapes: |
      event: message_start¶data: {"type":"message_start","message":{"id":"msg_v45OQCw6DcojyRpmpd51AfOp","type":"message","role":"assistant","model":"scripted","content":[],"stop_reason":null,"stop_sequence":null,"usage":{"input_tokens":126,"cache_creation_input_tokens":null,"cache_read_input_tokens":192,"output_tokens":1,"service_tier":"standard"}}}¶¶
      event: ping¶data: {"type":"ping"}¶¶
      event: content_block_start¶data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}¶¶
      event: content_block_delta¶data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":§}}¶¶
      event: content_block_stop¶data: {"type":"content_block_stop","index":0}¶¶
      event: message_delta¶data: {"type":"message_delta","delta":{"stop_reason":"end_turn","stop_sequence":null},"usage":{"input_tokens":126,"cache_creation_input_tokens":null,"cache_read_input_tokens":192,"output_tokens":21}}¶¶
      event: message_stop¶data: {"type":"message_stop"}¶¶
    events: |
      8 0
      4 1
      5 2
      5 3 "Two"
      6 3 " findings"
      5 3 ":"
      5 3 " the"
      6 3 " delay"
      5 3 " has"
      5 3 " no"
      5 3 " cap"
      5 3 ","
      5 3 " and"
      5 3 " client"
      5 3 "."
      5 3 "js"
      5 3 " has"
      6 3 " an"
      4 3 " unused"
      5 3 " import"
      6 3 "."
      5 4
      5 5
      5 6
complete: true
