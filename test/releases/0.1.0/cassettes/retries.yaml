respool: 1
exchanges:
- call: 1
  request:
    url: http://127.0.0.1:33075/v1/messages
    body:
      model: m
      max_tokens: 99
      stream: true
      messages:
      - role: user
        content: Try.
  # failed: HTTP 429: Slow down.
  response:
    status: 429
    type: application/json
    headers:
      retry-after: "2"
    delay: 8
    text: |-
      {"type":"error","error":{"type":"rate_limit_error","message":"Slow down."}}
- call: 2
  request:
    continues: 1
  # failed: Error inside an HTTP 200 reply: Overloaded.
  response:
    status: 200
    type: text/event-stream
    shapes: |
      event: message_start¶data: {"type":"message_start","message":{"id":"msg_eRqPZhfU6ilAHtDuZHNuDexz","type":"message","role":"assistant","model":"m","content":[],"stop_reason":null,"stop_sequence":null,"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":1,"service_tier":"standard"}}}¶¶
      event: ping¶data: {"type":"ping"}¶¶
      event: content_block_start¶data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}¶¶
      event: error¶data: {"type":"error","error":{"type":"overloaded_error","message":"Overloaded."}}¶¶
    events: |
      5 0
      2 1
      3 2
      2 3
- call: 3
  request:
    continues: 2
  # failed: The reply ended before the model had finished.
  response:
    status: 200
    type: text/event-stream
    shapes: |
      event: message_start¶data: {"type":"message_start","message":{"id":"msg_conOA5jmXQ8JszaDVq56aBh3","type":"message","role":"assistant","model":"m","content":[],"stop_reason":null,"stop_sequence":null,"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":1,"service_tier":"standard"}}}¶¶
      event: ping¶data: {"type":"ping"}¶¶
      event: content_block_start¶data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}¶¶
      event: content_block_delta¶data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"This one is "}}¶¶
    events: |
      6 0
      2 1
      2 2
      2 3
- call: 4
  request:
    continues: 3
  # "This one is long"
  response:
    status: 200
    type: text/event-stream
    shapes: |
      event: message_start¶data: {"type":"message_start","message":{"id":"msg_u4ysW92RgeoFF5UrUAkTpyTp","type":"message","role":"assistant","model":"m","content":[],"stop_reason":null,"stop_sequence":null,"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":1,"service_tier":"standard"}}}¶¶
      event: ping¶data: {"type":"ping"}¶¶
      event: content_block_start¶data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}¶¶
      event: content_block_delta¶data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":§}}¶¶
      event: content_block_stop¶data: {"type":"content_block_stop","index":0}¶¶
      event: message_delta¶data: {"type":"message_delta","delta":{"stop_reason":"max_tokens","stop_sequence":null},"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":4}}¶¶
      event: message_stop¶data: {"type":"message_stop"}¶¶
    events: |
      6 0
      1 1
      3 2
      1 3 "This one is "
      3 3 "long"
      1 4
      2 5
      2 6
- call: 5
  request:
    continues: 4
    changes:
    - set: /messages/0
      to:
        role: user
        content: Fail.
  # failed: HTTP 400: No such model.
  response:
    status: 400
    type: application/json
    delay: 10
    text: |-
      {"type":"error","error":{"type":"invalid_request_error","message":"No such model."}}
complete: true
