respool: 1
exchanges:
- call: 1
  request:
    url: http://127.0.0.1:36319/model/m/converse-stream
    body:
      messages:
      - role: user
        content:
        - text: Fix the sum.
  # -> read_file({"path":"sum.js"})
  response:
    status: 200
    type: application/vnd.amazon.eventstream
    framing: aws-event-stream
    shapes: |
      {":event-type":"messageStart",":content-type":"application/json",":message-type":"event"}¶{"role":"assistant"}
      {":event-type":"contentBlockDelta",":content-type":"application/json",":message-type":"event"}¶{"contentBlockIndex":0,"delta":{"reasoningContent":{"text":"Look first."}}}
      {":event-type":"contentBlockDelta",":content-type":"application/json",":message-type":"event"}¶{"contentBlockIndex":0,"delta":{"reasoningContent":{"signature":"c2NyaXB0ZWQ="}}}
      {":event-type":"contentBlockStop",":content-type":"application/json",":message-type":"event"}¶{"contentBlockIndex":§}
      {":event-type":"contentBlockStart",":content-type":"application/json",":message-type":"event"}¶{"contentBlockIndex":1,"start":{"toolUse":{"toolUseId":"call_true","name":"read_file"}}}
      {":event-type":"contentBlockDelta",":content-type":"application/json",":message-type":"event"}¶{"contentBlockIndex":1,"delta":{"toolUse":{"input":§}}}
      {":event-type":"messageStop",":content-type":"application/json",":message-type":"event"}¶{"stopReason":"tool_use"}
      {":event-type":"metadata",":content-type":"application/json",":message-type":"event"}¶{"usage":{"inputTokens":10,"outputTokens":10,"totalTokens":20},"metrics":{"latencyMs":0}}
    events: |
      14 0
      2 1
      1 2
      3 3 0
      3 4
      1 5 "{\"path\":\"sum"
      3 5 ".js\"}"
      2 3 1
      2 6
      3 7
- call: 2
  request:
    continues: 1
    append:
      messages:
      - role: assistant
        content: [{"toolUse":{"toolUseId":"call_true","name":"read_file","input":{"path":"sum.js"}}}]
      - role: user
        content: [{"toolResult":{"toolUseId":"call_true","content":[{"text":"a + b + 1"}]}}]
  # "Off by one: café 🙂"
  response:
    status: 200
    type: application/vnd.amazon.eventstream
    framing: aws-event-stream
    shapes: |
      {":event-type":"messageStart",":content-type":"application/json",":message-type":"event"}¶{"role":"assistant"}
      {":event-type":"contentBlockDelta",":content-type":"application/json",":message-type":"event"}¶{"contentBlockIndex":0,"delta":{"text":§}}
      {":event-type":"contentBlockStop",":content-type":"application/json",":message-type":"event"}¶{"contentBlockIndex":0}
      {":event-type":"messageStop",":content-type":"application/json",":message-type":"event"}¶{"stopReason":"end_turn"}
      {":event-type":"metadata",":content-type":"application/json",":message-type":"event"}¶{"usage":{"inputTokens":30,"outputTokens":8,"totalTokens":98,"cacheReadInputTokens":40,"cacheWriteInputTokens":20},"metrics":{"latencyMs":0}}
    events: |
      10 0
      0 1 "Off by one: "
      3 1 "café 🙂"
      2 2
      1 3
      3 4
- call: 3
  request:
    url: http://127.0.0.1:36319/model/m/converse
    body:
      messages:
      - role: user
        content:
        - text: Fix the sum, in one piece.
  # -> read_file({"path":"sum.js"})
  response:
    status: 200
    type: application/json
    delay: 8
    text: |-
      {"output":{"message":{"role":"assistant","content":[{"reasoningContent":{"reasoningText":{"text":"Look first.","signature":"c2NyaXB0ZWQ="}}},{"toolUse":{"toolUseId":"call_false","name":"read_file","input":{"path":"sum.js"}}}]}},"stopReason":"tool_use","usage":{"inputTokens":10,"outputTokens":10,"totalTokens":20},"metrics":{"latencyMs":0}}
- call: 4
  request:
    continues: 3
    append:
      messages:
      - role: assistant
        content: [{"toolUse":{"toolUseId":"call_false","name":"read_file","input":{"path":"sum.js"}}}]
      - role: user
        content: [{"toolResult":{"toolUseId":"call_false","content":[{"text":"a + b + 1"}]}}]
  # "Off by one: café 🙂"
  response:
    status: 200
    type: application/json
    delay: 8
    text: |-
      {"output":{"message":{"role":"assistant","content":[{"text":"Off by one: café 🙂"}]}},"stopReason":"end_turn","usage":{"inputTokens":30,"outputTokens":8,"totalTokens":98,"cacheReadInputTokens":40,"cacheWriteInputTokens":20},"metrics":{"latencyMs":0}}
complete: true
