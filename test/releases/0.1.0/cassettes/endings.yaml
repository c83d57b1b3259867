respool: 1
exchanges:
- call: 1
  request:
    url: http://127.0.0.1:39401/v1/chat/completions
    body:
      model: m
      stream: true
      messages:
      - role: user
        content: Tick.
  # failed: The request was aborted before the model had finished.
  response:
    status: 200
    type: text/event-stream
    shapes: |
      data: {"choices":[{"index":0,"delta":{"content":§}}]}¶¶
    events: |
      5 0 "Tick"
      15 0 " tock"
    end: aborted
    end_delay: 40
- call: 2
  request:
    method: GET
    url: http://127.0.0.1:39401/hang
  response:
    status: 200
    type: text/event-stream
    shapes: |
      data: {"choices":[{"index":0,"delta":{"content":§}}]}¶¶
    events: |
      5 0 "Tick"
      15 0 " tock"
    end: open
- call: 3
  request:
    method: GET
    url: http://127.0.0.1:39401/reset
  response:
    status: 200
    type: text/event-stream
    shapes: |
      data: {"choices":[{"index":0,"delta":{"content":§}}]}¶¶
    events: |
      3 0 "Tick"
      15 0 " tock"
    end: reset
- call: 4
  request:
    method: GET
    url: http://127.0.0.1:39401/refuse
  response:
    status: 0
    end: reset
- call: 5
  request:
    method: GET
    url: http://127.0.0.1:39401/silent
  response:
    status: 0
    end: aborted
    end_delay: 151
complete: true
