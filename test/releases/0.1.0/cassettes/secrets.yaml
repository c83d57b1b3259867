respool: 1
exchanges:
- call: 1
  request:
    url: http://127.0.0.1:44957/token
    body:
      client_secret: "{{secret}}"
  response:
    status: 200
    type: application/json
    delay: 5
    text: |-
      {"access_token":"{{secret}}","expires_in":60}
- call: 2
  request:
    url: http://127.0.0.1:44957/v1/chat/completions
    body:
      model: m
      stream: true
      messages:
      - role: user
        content: "On openai-chat: Use {{secret}} and {{secret}} and {{secret}} now."
  # "You said: On openai-chat: Use {{secret}} and {{secret}} and {{secret}} now."
  response:
    status: 200
    type: text/event-stream
    shapes: |
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"role":"assistant","content":"","refusal":null},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"content":§},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{},"logprobs":null,"finish_reason":"stop"}],"usage":null}¶¶
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[],"usage":{"prompt_tokens":10,"completion_tokens":27,"total_tokens":37,"prompt_tokens_details":{"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}¶¶
      data: [DONE]¶¶
    events: |
      8 0
      1 1 "You said: On"
      2 1 " openai-chat"
      2 1 ": Use {{secret}}"
      2 1 ""
      3 1 " and {{secret}}"
      2 1 ""
      3 1 " and {{secret}}"
      1 1 ""
      3 1 " now."
      1 2
      3 3
      1 4
- call: 3
  request:
    url: http://127.0.0.1:44957/v1/responses
    body:
      model: m
      stream: true
      input:
      - role: user
        content: "On openai-responses: Use {{secret}} and {{secret}} and {{secret}} now."
  # "You said: On openai-responses: Use {{secret}} and {{secret}} and {{secret}} now."
  response:
    status: 200
    type: text/event-stream
    shapes: |
      event: response.created¶data: {"type":"response.created","response":{"id":"resp_eRqPZhfU6ilAHtDuZHNuDexz","object":"response","created_at":0,"status":"in_progress","error":null,"incomplete_details":null,"model":"m","output":[],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":null},"sequence_number":0}¶¶
      event: response.in_progress¶data: {"type":"response.in_progress","response":{"id":"resp_eRqPZhfU6ilAHtDuZHNuDexz","object":"response","created_at":0,"status":"in_progress","error":null,"incomplete_details":null,"model":"m","output":[],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":null},"sequence_number":1}¶¶
      event: response.output_item.added¶data: {"type":"response.output_item.added","output_index":0,"item":{"id":"msg_resp_eRqPZhfU6ilAHtDuZHNuDexz","type":"message","status":"in_progress","role":"assistant","content":[]},"sequence_number":2}¶¶
      event: response.content_part.added¶data: {"type":"response.content_part.added","content_index":0,"part":{"type":"output_text","annotations":[],"logprobs":[],"text":""},"item_id":"msg_resp_eRqPZhfU6ilAHtDuZHNuDexz","output_index":0,"sequence_number":3}¶¶
      event: response.output_text.delta¶data: {"type":"response.output_text.delta","content_index":0,"logprobs":[],"delta":§,"item_id":"msg_resp_eRqPZhfU6ilAHtDuZHNuDexz","output_index":0,"sequence_number":§}¶¶
      event: response.output_text.done¶data: {"type":"response.output_text.done","content_index":0,"logprobs":[],"text":"You said: On openai-responses: Use {{secret}} and {{secret}} and {{secret}} now.","item_id":"msg_resp_eRqPZhfU6ilAHtDuZHNuDexz","output_index":0,"sequence_number":14}¶¶
      event: response.content_part.done¶data: {"type":"response.content_part.done","content_index":0,"part":{"type":"output_text","annotations":[],"logprobs":[],"text":"You said: On openai-responses: Use {{secret}} and {{secret}} and {{secret}} now."},"item_id":"msg_resp_eRqPZhfU6ilAHtDuZHNuDexz","output_index":0,"sequence_number":15}¶¶
      event: response.output_item.done¶data: {"type":"response.output_item.done","output_index":0,"item":{"id":"msg_resp_eRqPZhfU6ilAHtDuZHNuDexz","type":"message","status":"completed","role":"assistant","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"You said: On openai-responses: Use {{secret}} and {{secret}} and {{secret}} now."}]},"sequence_number":16}¶¶
      event: response.completed¶data: {"type":"response.completed","response":{"id":"resp_eRqPZhfU6ilAHtDuZHNuDexz","object":"response","created_at":0,"status":"completed","error":null,"incomplete_details":null,"model":"m","output":[{"id":"msg_resp_eRqPZhfU6ilAHtDuZHNuDexz","type":"message","status":"completed","role":"assistant","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"You said: On openai-responses: Use {{secret}} and {{secret}} and {{secret}} now."}]}],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":{"input_tokens":10,"input_tokens_details":{"cached_tokens":0},"output_tokens":28,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":38}},"sequence_number":17}¶¶
    events: |
      6 0
      1 1
      2 2
      2 3
      2 4 "You said: On" 4
      3 4 " openai-resp" 5
      1 4 "onses: Use {{secret}}" 6
      3 4 "" 7
      1 4 " and " 8
      3 4 "{{secret}}" 9
      2 4 " and" 10
      2 4 " {{secret}}" 11
      2 4 " no" 12
      2 4 "w." 13
      3 5
      2 6
      2 7
      3 8
- call: 4
  request:
    url: http://127.0.0.1:44957/v1/messages
    body:
      model: m
      max_tokens: 99
      stream: true
      messages:
      - role: user
        content: "On anthropic: Use {{secret}} and {{secret}} and {{secret}} now."
  # "You said: On anthropic: Use {{secret}} and {{secret}} and {{secret}} now."
  response:
    status: 200
    type: text/event-stream
    shapes: |
      event: message_start¶data: {"type":"message_start","message":{"id":"msg_conOA5jmXQ8JszaDVq56aBh3","type":"message","role":"assistant","model":"m","content":[],"stop_reason":null,"stop_sequence":null,"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":1,"service_tier":"standard"}}}¶¶
      event: ping¶data: {"type":"ping"}¶¶
      event: content_block_start¶data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}¶¶
      event: content_block_delta¶data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":§}}¶¶
      event: content_block_stop¶data: {"type":"content_block_stop","index":0}¶¶
      event: message_delta¶data: {"type":"message_delta","delta":{"stop_reason":"end_turn","stop_sequence":null},"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":26}}¶¶
      event: message_stop¶data: {"type":"message_stop"}¶¶
    events: |
      7 0
      2 1
      2 2
      2 3 "You said: On"
      3 3 " anthropic: "
      1 3 "Use {{secret}}"
      3 3 ""
      2 3 " and {{secret}}"
      2 3 ""
      2 3 " and {{secret}}"
      2 3 ""
      3 3 " now."
      2 4
      2 5
      3 6
- call: 5
  request:
    url: http://127.0.0.1:44957/v1beta/models/m:streamGenerateContent?alt=sse
    body:
      contents:
      - role: user
        parts:
        - text: "On gemini: Use {{secret}} and {{secret}} and {{secret}} now."
  # "You said: On gemini: Use {{secret}} and {{secret}} and {{secret}} now."
  response:
    status: 200
    type: text/event-stream
    shapes: |
      data: {"candidates":[{"content":{"parts":[{"text":§}],"role":"model"},"index":0}],"modelVersion":"m","responseId":"resp_u4ysW92RgeoFF5UrUAkTpyTp"}¶¶
      data: {"candidates":[{"content":{"parts":[{"text":""}],"role":"model"},"finishReason":"STOP","index":0}],"usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":25,"totalTokenCount":35},"modelVersion":"m","responseId":"resp_u4ysW92RgeoFF5UrUAkTpyTp"}¶¶
    events: |
      6 0 "You said: On"
      2 0 " gemini: Use"
      3 0 " {{secret}}"
      2 0 " an"
      2 0 "d {{secret}}"
      3 0 " a"
      1 0 "nd {{secret}}"
      3 0 " "
      2 0 "now."
      3 1
- call: 6
  request:
    url: http://127.0.0.1:44957/model/m/converse-stream
    body:
      messages:
      - role: user
        content:
        - text: "On bedrock-converse: Use {{secret}} and {{secret}} and {{secret}} now."
  # "You said: On bedrock-converse: Use {{secret}} and {{secret}} and {{secret}} now."
  response:
    status: 200
    type: application/vnd.amazon.eventstream
    framing: aws-event-stream
    shapes: |
      {":event-type":"messageStart",":content-type":"application/json",":message-type":"event"}¶{"role":"assistant"}
      {":event-type":"contentBlockDelta",":content-type":"application/json",":message-type":"event"}¶{"contentBlockIndex":0,"delta":{"text":§}}
      {":event-type":"contentBlockStop",":content-type":"application/json",":message-type":"event"}¶{"contentBlockIndex":0}
      {":event-type":"messageStop",":content-type":"application/json",":message-type":"event"}¶{"stopReason":"end_turn"}
      {":event-type":"metadata",":content-type":"application/json",":message-type":"event"}¶{"usage":{"inputTokens":10,"outputTokens":28,"totalTokens":38},"metrics":{"latencyMs":0}}
    events: |
      6 0
      2 1 "You said: On"
      2 1 " bedrock-con"
      3 1 "verse: Use {{secret}}"
      1 1 ""
      3 1 " and "
      1 1 "{{secret}}"
      3 1 " and"
      2 1 " {{secret}}"
      2 1 " no"
      2 1 "w."
      2 2
      3 3
      3 4
- call: 7
  request:
    url: http://127.0.0.1:44957/api/chat
    body:
      model: m
      stream: true
      messages:
      - role: user
        content: "On ollama: Use {{secret}} and {{secret}} and {{secret}} now."
  # "You said: On ollama: Use {{secret}} and {{secret}} and {{secret}} now."
  response:
    status: 200
    type: application/x-ndjson
    shapes: |
      {"model":"m","created_at":"2026-01-01T00:00:00.000000Z","message":{"role":"assistant","content":§},"done":false}¶
      {"model":"m","created_at":"2026-01-01T00:00:00.000000Z","message":{"role":"assistant","content":""},"done":true,"done_reason":"stop","total_duration":3000000,"load_duration":1000000,"prompt_eval_count":10,"prompt_eval_duration":1000000,"eval_count":25,"eval_duration":1000000}¶
    events: |
      7 0 "You said: On"
      2 0 " ollama: Use"
      2 0 " {{secret}}"
      2 0 " an"
      2 0 "d {{secret}}"
      2 0 " a"
      2 0 "nd {{secret}}"
      2 0 " "
      3 0 "now."
      2 1
- call: 8
  request:
    url: http://127.0.0.1:44957/v1/messages
    body:
      model: m
      max_tokens: 99
      stream: false
      messages:
      - role: user
        content: "Use {{secret}} and {{secret}} and {{secret}} now."
  # "You said: Use {{secret}} and {{secret}} and {{secret}} now."
  response:
    status: 200
    type: application/json
    delay: 7
    text: |-
      {"id":"msg_0hJwPb6uv0xAAzFxweJx7Fxq","type":"message","role":"assistant","model":"m","content":[{"type":"text","text":"You said: Use {{secret}} and {{secret}} and {{secret}} now."}],"stop_reason":"end_turn","stop_sequence":null,"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":23,"service_tier":"standard"}}
- call: 9
  request:
    method: GET
    url: "http://127.0.0.1:44957/hooks?key={{secret}}&shop={{secret}}"
  response:
    status: 200
    type: text/plain
    delay: 4
    text: "0 bytes"
complete: true
