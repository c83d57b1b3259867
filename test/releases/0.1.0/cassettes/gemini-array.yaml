respool: 1
exchanges:
- call: 1
  request:
    url: http://127.0.0.1:38047/v1beta/models/m:streamGenerateContent
    body:
      contents:
      - role: user
        parts:
        - text: Stream.
  # "A stream that is one JSON array."
  response:
    status: 200
    type: application/json
    shapes: |
      [{"candidates":[{"content":{"parts":[{"text":"A stream tha"}],"role":"model"},"index":0}],"modelVersion":"m","responseId":"resp_etipscywkymKFBxbddnhHp1w"}
      ,¬¶{"candidates":[{"content":{"parts":[{"text":§}],"role":"model"},"index":0}],"modelVersion":"m","responseId":"resp_etipscywkymKFBxbddnhHp1w"}
      ,¬¶{"candidates":[{"content":{"parts":[{"text":""}],"role":"model"},"finishReason":"STOP","index":0}],"usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":8,"totalTokenCount":18},"modelVersion":"m","responseId":"resp_etipscywkymKFBxbddnhHp1w"}
      ¶]
    events: |
      8 0
      2 1 "t is one JSO"
      2 1 "N array."
      3 2
      2 3
complete: true
