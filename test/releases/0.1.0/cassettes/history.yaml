respool: 1
exchanges:
- call: 1
  request:
    url: http://127.0.0.1:33389/v1/messages
    body:
      model: m
      system: &text1 |-
        Rule 1: keep shelf 1 in order.
        Rule 2: keep shelf 2 in order.
        Rule 3: keep shelf 3 in order.
        Rule 4: keep shelf 4 in order.
        Rule 5: keep shelf 5 in order.
        Rule 6: keep shelf 6 in order.
        Rule 7: keep shelf 7 in order.
        Rule 8: keep shelf 8 in order.
        Rule 9: keep shelf 9 in order.
        Rule 10: keep shelf 10 in order.
        Rule 11: keep shelf 11 in order.
        Rule 12: keep shelf 12 in order.
        Rule 13: keep shelf 13 in order.
        Rule 14: keep shelf 14 in order.
        Rule 15: keep shelf 15 in order.
        Rule 16: keep shelf 16 in order.
        Rule 17: keep shelf 17 in order.
        Rule 18: keep shelf 18 in order.
        Rule 19: keep shelf 19 in order.
        Rule 20: keep shelf 20 in order.
        Rule 21: keep shelf 21 in order.
        Rule 22: keep shelf 22 in order.
        Rule 23: keep shelf 23 in order.
        Rule 24: keep shelf 24 in order.
      temperature: 0
      metadata:
        "a/b~c": 1
      messages:
      - role: user
        content: Start.
  # "Reply 1."
  response:
    status: 200
    type: application/json
    delay: 11
    text: |-
      {"id":"msg_etipscywkymKFBxbddnhHp1w","type":"message","role":"assistant","model":"m","content":[{"type":"text","text":"Reply 1."}],"stop_reason":"end_turn","stop_sequence":null,"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":2,"service_tier":"standard"}}
- call: 2
  request:
    continues: 1
    append:
      messages:
      - role: assistant
        content: Reply 1.
      - role: user
        content: Go on to step 2.
  # "Reply 2."
  response:
    status: 200
    type: application/json
    delay: 8
    text: |-
      {"id":"msg_eRqPZhfU6ilAHtDuZHNuDexz","type":"message","role":"assistant","model":"m","content":[{"type":"text","text":"Reply 2."}],"stop_reason":"end_turn","stop_sequence":null,"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":2,"service_tier":"standard"}}
- call: 3
  request:
    continues: 2
    changes:
    - remove: /temperature
    - set: "/metadata/a~1b~0c"
      to: 2
  # "Reply 3."
  response:
    status: 200
    type: application/json
    delay: 6
    text: |-
      {"id":"msg_conOA5jmXQ8JszaDVq56aBh3","type":"message","role":"assistant","model":"m","content":[{"type":"text","text":"Reply 3."}],"stop_reason":"end_turn","stop_sequence":null,"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":2,"service_tier":"standard"}}
- call: 4
  request:
    continues: 3
    changes:
    - replace: /system
      old: |-
        in order.
        Rule 12: keep shelf 12 in order.
        Rule 13: k
      new: |-
        in order.
        Rule 12: keep drawer 12 in order.
        Rule 13: k
  # "Reply 4."
  response:
    status: 200
    type: application/json
    delay: 5
    text: |-
      {"id":"msg_u4ysW92RgeoFF5UrUAkTpyTp","type":"message","role":"assistant","model":"m","content":[{"type":"text","text":"Reply 4."}],"stop_reason":"end_turn","stop_sequence":null,"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":2,"service_tier":"standard"}}
- call: 5
  request:
    continues: 4
    changes:
    - splice: /messages
      at: 0
      drop: 1
      insert: []
    append:
      messages:
      - role: assistant
        content: Reply 4.
      - role: user
        content: Go on to step 5.
  # "Reply 5."
  response:
    status: 200
    type: application/json
    delay: 6
    text: |-
      {"id":"msg_8gL0NDpmUZnjOe8eYKRkHf8e","type":"message","role":"assistant","model":"m","content":[{"type":"text","text":"Reply 5."}],"stop_reason":"end_turn","stop_sequence":null,"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":2,"service_tier":"standard"}}
- call: 6
  request:
    continues: 5
    url: http://127.0.0.1:33389/v1/messages?beta=true
    changes:
    - splice: /messages
      at: 0
      drop: 0
      insert:
      - role: user
        content: A summary.
    append:
      messages:
      - role: assistant
        content: Reply 5.
      - role: user
        content: Go on to step 6.
  # "Reply 6."
  response:
    status: 200
    type: application/json
    delay: 6
    text: |-
      {"id":"msg_v45OQCw6DcojyRpmpd51AfOp","type":"message","role":"assistant","model":"m","content":[{"type":"text","text":"Reply 6."}],"stop_reason":"end_turn","stop_sequence":null,"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":2,"service_tier":"standard"}}
- call: 7
  request:
    url: http://127.0.0.1:33389/v1/chat/completions
    body:
      messages:
      - role: user
        content: *text1
      model: m
  # "Reply 7."
  response:
    status: 200
    type: application/json
    delay: 7
    text: |-
      {"id":"chatcmpl-0hJwPb6uv0xAAzFxweJx7Fxq","object":"chat.completion","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"message":{"role":"assistant","content":"Reply 7.","refusal":null,"annotations":[]},"logprobs":null,"finish_reason":"stop"}],"usage":{"prompt_tokens":10,"completion_tokens":2,"total_tokens":12,"prompt_tokens_details":{"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}
complete: true
