respool: 1
exchanges:
- call: 1
  request:
    url: http://127.0.0.1:43407/v1/messages
    body:
      model: m
      max_tokens: 99
      stream: true
      messages:
      - role: user
        content: Fix the sum.
  # -> read_file({"path":"sum.js"})
  response:
    status: 200
    type: text/event-stream
    shapes: |
      event: message_start¶data: {"type":"message_start","message":{"id":"msg_etipscywkymKFBxbddnhHp1w","type":"message","role":"assistant","model":"m","content":[],"stop_reason":null,"stop_sequence":null,"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":1,"service_tier":"standard"}}}¶¶
      event: ping¶data: {"type":"ping"}¶¶
      event: content_block_start¶data: {"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"","signature":""}}¶¶
      event: content_block_delta¶data: {"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Look first."}}¶¶
      event: content_block_delta¶data: {"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"c2NyaXB0ZWQgc2lnbmF0dXJlIG9mIG1zZ19ldGlwc2N5d2t5bUtGQnhiZGRuaEhwMXc="}}¶¶
      event: content_block_stop¶data: {"type":"content_block_stop","index":§}¶¶
      event: content_block_start¶data: {"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"call_true","name":"read_file","input":{}}}¶¶
      event: content_block_delta¶data: {"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":§}}¶¶
      event: message_delta¶data: {"type":"message_delta","delta":{"stop_reason":"tool_use","stop_sequence":null},"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":10}}¶¶
      event: message_stop¶data: {"type":"message_stop"}¶¶
    events: |
      12 0
      2 1
      3 2
      2 3
      3 4
      1 5 0
      3 6
      1 7 "{\"path\":\"sum"
      3 7 ".js\"}"
      1 5 1
      3 8
      2 9
- call: 2
  request:
    continues: 1
    append:
      messages:
      - role: assistant
        content: [{"type":"tool_use","id":"call_true","name":"read_file","input":{"path":"sum.js"}}]
      - role: user
        content: [{"type":"tool_result","tool_use_id":"call_true","content":"a + b + 1"}]
  # "Off by one: café 🙂"
  response:
    status: 200
    type: text/event-stream
    shapes: |
      event: message_start¶data: {"type":"message_start","message":{"id":"msg_eRqPZhfU6ilAHtDuZHNuDexz","type":"message","role":"assistant","model":"m","content":[],"stop_reason":null,"stop_sequence":null,"usage":{"input_tokens":30,"cache_creation_input_tokens":20,"cache_read_input_tokens":40,"output_tokens":1,"output_tokens_details":{"thinking_tokens":3},"service_tier":"standard"}}}¶¶
      event: ping¶data: {"type":"ping"}¶¶
      event: content_block_start¶data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}¶¶
      event: content_block_delta¶data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":§}}¶¶
      event: content_block_stop¶data: {"type":"content_block_stop","index":0}¶¶
      event: message_delta¶data: {"type":"message_delta","delta":{"stop_reason":"end_turn","stop_sequence":null},"usage":{"input_tokens":30,"cache_creation_input_tokens":20,"cache_read_input_tokens":40,"output_tokens":8,"output_tokens_details":{"thinking_tokens":3}}}¶¶
      event: message_stop¶data: {"type":"message_stop"}¶¶
    events: |
      10 0
      1 1
      2 2
      3 3 "Off by one: "
      2 3 "café 🙂"
      2 4
      2 5
      3 6
- call: 3
  request:
    url: http://127.0.0.1:43407/v1/messages
    body:
      model: m
      max_tokens: 99
      stream: false
      messages:
      - role: user
        content: Fix the sum, in one piece.
  # -> read_file({"path":"sum.js"})
  response:
    status: 200
    type: application/json
    delay: 8
    text: |-
      {"id":"msg_conOA5jmXQ8JszaDVq56aBh3","type":"message","role":"assistant","model":"m","content":[{"type":"thinking","thinking":"Look first.","signature":"c2NyaXB0ZWQgc2lnbmF0dXJlIG9mIG1zZ19jb25PQTVqbVhROEpzemFEVnE1NmFCaDM="},{"type":"tool_use","id":"call_false","name":"read_file","input":{"path":"sum.js"}}],"stop_reason":"tool_use","stop_sequence":null,"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":10,"service_tier":"standard"}}
- call: 4
  request:
    continues: 3
    append:
      messages:
      - role: assistant
        content: [{"type":"tool_use","id":"call_false","name":"read_file","input":{"path":"sum.js"}}]
      - role: user
        content: [{"type":"tool_result","tool_use_id":"call_false","content":"a + b + 1"}]
  # "Off by one: café 🙂"
  response:
    status: 200
    type: application/json
    delay: 7
    text: |-
      {"id":"msg_u4ysW92RgeoFF5UrUAkTpyTp","type":"message","role":"assistant","model":"m","content":[{"type":"text","text":"Off by one: café 🙂"}],"stop_reason":"end_turn","stop_sequence":null,"usage":{"input_tokens":30,"cache_creation_input_tokens":20,"cache_read_input_tokens":40,"output_tokens":8,"output_tokens_details":{"thinking_tokens":3},"service_tier":"standard"}}
complete: true
