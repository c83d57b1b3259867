respool: 1
exchanges:
- call: 1
  request:
    url: http://127.0.0.1:40295/v1beta/models/m:streamGenerateContent?alt=sse
    body:
      contents:
      - role: user
        parts:
        - text: Fix the sum.
  # -> read_file({"path":"sum.js"})
  response:
    status: 200
    type: text/event-stream
    shapes: |
      data: {"candidates":[{"content":{"parts":[{"text":"Look first.","thought":true}],"role":"model"},"index":0}],"modelVersion":"m","responseId":"resp_etipscywkymKFBxbddnhHp1w"}¶¶
      data: {"candidates":[{"content":{"parts":[{"functionCall":{"id":"call_true","name":"read_file","args":{"path":"sum.js"}}}],"role":"model"},"index":0}],"modelVersion":"m","responseId":"resp_etipscywkymKFBxbddnhHp1w"}¶¶
      data: {"candidates":[{"content":{"parts":[{"text":""}],"role":"model"},"finishReason":"STOP","index":0}],"usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":10,"totalTokenCount":20},"modelVersion":"m","responseId":"resp_etipscywkymKFBxbddnhHp1w"}¶¶
    events: |
      16 0
      2 1
      3 2
- call: 2
  request:
    continues: 1
    append:
      contents:
      - role: model
        parts: [{"functionCall":{"id":"call_true","name":"read_file","args":{"path":"sum.js"}}}]
      - role: user
        parts: [{"functionResponse":{"id":"call_true","name":"read_file","response":{"output":"a + b + 1"}}}]
  # "Off by one: café 🙂"
  response:
    status: 200
    type: text/event-stream
    shapes: |
      data: {"candidates":[{"content":{"parts":[{"text":§}],"role":"model"},"index":0}],"modelVersion":"m","responseId":"resp_eRqPZhfU6ilAHtDuZHNuDexz"}¶¶
      data: {"candidates":[{"content":{"parts":[{"text":""}],"role":"model"},"finishReason":"STOP","index":0}],"usageMetadata":{"promptTokenCount":90,"candidatesTokenCount":5,"totalTokenCount":98,"cachedContentTokenCount":40,"thoughtsTokenCount":3},"modelVersion":"m","responseId":"resp_eRqPZhfU6ilAHtDuZHNuDexz"}¶¶
    events: |
      7 0 "Off by one: "
      2 0 "café 🙂"
      3 1
- call: 3
  request:
    url: http://127.0.0.1:40295/v1beta/models/m:generateContent
    body:
      contents:
      - role: user
        parts:
        - text: Fix the sum, in one piece.
  # -> read_file({"path":"sum.js"})
  response:
    status: 200
    type: application/json
    delay: 7
    text: |-
      {"candidates":[{"content":{"parts":[{"text":"Look first.","thought":true},{"functionCall":{"id":"call_false","name":"read_file","args":{"path":"sum.js"}}}],"role":"model"},"finishReason":"STOP","index":0}],"usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":10,"totalTokenCount":20},"modelVersion":"m","responseId":"resp_conOA5jmXQ8JszaDVq56aBh3"}
- call: 4
  request:
    continues: 3
    append:
      contents:
      - role: model
        parts: [{"functionCall":{"id":"call_false","name":"read_file","args":{"path":"sum.js"}}}]
      - role: user
        parts: [{"functionResponse":{"id":"call_false","name":"read_file","response":{"output":"a + b + 1"}}}]
  # "Off by one: café 🙂"
  response:
    status: 200
    type: application/json
    delay: 7
    text: |-
      {"candidates":[{"content":{"parts":[{"text":"Off by one: café 🙂"}],"role":"model"},"finishReason":"STOP","index":0}],"usageMetadata":{"promptTokenCount":90,"candidatesTokenCount":5,"totalTokenCount":98,"cachedContentTokenCount":40,"thoughtsTokenCount":3},"modelVersion":"m","responseId":"resp_u4ysW92RgeoFF5UrUAkTpyTp"}
complete: true
