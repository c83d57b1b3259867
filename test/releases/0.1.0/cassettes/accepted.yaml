respool: 1
exchanges:
- call: 1
  accepted: true
  request:
    url: http://127.0.0.1:36217/v1/messages
    body:
      model: m
      system: Be thorough.
      messages:
      - role: user
        content: Hello.
  # "Said under the old prompt."
  response:
    status: 200
    type: application/json
    delay: 11
    text: |-
      {"id":"msg_etipscywkymKFBxbddnhHp1w","type":"message","role":"assistant","model":"m","content":[{"type":"text","text":"Said under the old prompt."}],"stop_reason":"end_turn","stop_sequence":null,"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":7,"service_tier":"standard"}}
complete: true
