respool: 2
entries:
- call: 1
  at: 9
  request:
    url: http://127.0.0.1:43191/v1beta/models/scripted:streamGenerateContent?alt=sse
    headers: {}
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
    events: |
      responseId = "resp_etipscywkymKFBxbddnhHp1w"
      text-7fa6:
      44 "{\""
      5 "label"
      6 "\":\""
      8 "bug"
      5 "\",\""
      6 "urgent"
      5 "\":"
      5 "true"
      7 "}"
      6 promptTokenCount-2c05 58 11 69
shapes: |
  promptTokenCount-2c05 data: {"candidates":[{"content":{"parts":[{"text":""}],"role":"model"},"finishReason":"STOP","index":0}],"usageMetadata":{"promptTokenCount":§,"candidatesTokenCount":§,"totalTokenCount":§,"cachedContentTokenCount":0},"modelVersion":"scripted","responseId":¤$responseId;}¶¶
  text-7fa6 data: {"candidates":[{"content":{"parts":[{"text":§}],"role":"model"},"index":0}],"modelVersion":"scripted","responseId":¤$responseId;}¶¶
complete: true
