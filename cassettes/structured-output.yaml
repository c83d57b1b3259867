respool: 1
exchanges:
- call: 1
  request:
    url: http://127.0.0.1:42223/v1beta/models/scripted:streamGenerateContent?alt=sse
    body:
      contents:
      - role: user
        parts:
        - text: |-
            Classify this ticket: "Checkout fails for every customer."
      generationConfig:
        responseMimeType: application/json
        responseJsonSchema:
          type: object
          properties: {"label":{"enum":["bug","question"]},"urgent":{"type":"boolean"}}
          required:
          - label
          - urgent
  # "{"label":"bug","urgent":true}"
  response:
    status: 200
    type: text/event-stream
    shapes: |
      data: {"candidates":[{"content":{"parts":[{"text":§}],"role":"model"},"index":0}],"modelVersion":"scripted","responseId":"resp_etipscywkymKFBxbddnhHp1w"}¶¶
      data: {"candidates":[{"content":{"parts":[{"text":""}],"role":"model"},"finishReason":"STOP","index":0}],"usageMetadata":{"promptTokenCount":58,"candidatesTokenCount":11,"totalTokenCount":69,"cachedContentTokenCount":0},"modelVersion":"scripted","responseId":"resp_etipscywkymKFBxbddnhHp1w"}¶¶
    events: |
      9 0 "{\""
      5 0 "label"
      5 0 "\":\""
      5 0 "bug"
      5 0 "\",\""
      5 0 "urgent"
      5 0 "\":"
      5 0 "true"
      7 0 "}"
      6 1
complete: true
