respool: 1
exchanges:
- call: 1
  request:
    url: http://127.0.0.1:35981/api/chat
    body:
      model: m
      stream: true
      messages:
      - role: user
        content: Fix the sum.
  # -> read_file({"path":"sum.js"})
  response:
    status: 200
    type: application/x-ndjson
    shapes: |
      {"model":"m","created_at":"2026-01-01T00:00:00.000000Z","message":{"role":"assistant","content":"","thinking":"Look first."},"done":false}¶
      {"model":"m","created_at":"2026-01-01T00:00:00.000000Z","message":{"role":"assistant","content":"","tool_calls":[{"id":"call_true","function":{"index":0,"name":"read_file","arguments":{"path":"sum.js"}}}]},"done":false}¶
      {"model":"m","created_at":"2026-01-01T00:00:00.000000Z","message":{"role":"assistant","content":""},"done":true,"done_reason":"stop","total_duration":3000000,"load_duration":1000000,"prompt_eval_count":10,"prompt_eval_duration":1000000,"eval_count":10,"eval_duration":1000000}¶
    events: |
      14 0
      1 1
      3 2
- call: 2
  request:
    continues: 1
    append:
      messages:
      - role: assistant
        content: ""
        tool_calls: [{"id":"call_true","function":{"name":"read_file","arguments":{"path":"sum.js"}}}]
      - role: tool
        tool_name: read_file
        content: "a + b + 1"
  # "Off by one: café 🙂"
  response:
    status: 200
    type: application/x-ndjson
    shapes: |
      {"model":"m","created_at":"2026-01-01T00:00:00.000000Z","message":{"role":"assistant","content":§},"done":false}¶
      {"model":"m","created_at":"2026-01-01T00:00:00.000000Z","message":{"role":"assistant","content":""},"done":true,"done_reason":"stop","total_duration":3000000,"load_duration":1000000,"prompt_eval_count":90,"prompt_eval_duration":1000000,"eval_count":8,"eval_duration":1000000}¶
    events: |
      9 0 "Off by one: "
      1 0 "café 🙂"
      3 1
- call: 3
  request:
    url: http://127.0.0.1:35981/api/chat
    body:
      model: m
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
      {"model":"m","created_at":"2026-01-01T00:00:00.000000Z","message":{"role":"assistant","content":"","thinking":"Look first.","tool_calls":[{"id":"call_false","function":{"index":0,"name":"read_file","arguments":{"path":"sum.js"}}}]},"done":true,"done_reason":"stop","total_duration":3000000,"load_duration":1000000,"prompt_eval_count":10,"prompt_eval_duration":1000000,"eval_count":10,"eval_duration":1000000}
- call: 4
  request:
    continues: 3
    append:
      messages:
      - role: assistant
        content: ""
        tool_calls: [{"id":"call_false","function":{"name":"read_file","arguments":{"path":"sum.js"}}}]
      - role: tool
        tool_name: read_file
        content: "a + b + 1"
  # "Off by one: café 🙂"
  response:
    status: 200
    type: application/json
    delay: 9
    text: |-
      {"model":"m","created_at":"2026-01-01T00:00:00.000000Z","message":{"role":"assistant","content":"Off by one: café 🙂"},"done":true,"done_reason":"stop","total_duration":3000000,"load_duration":1000000,"prompt_eval_count":90,"prompt_eval_duration":1000000,"eval_count":8,"eval_duration":1000000}
complete: true
