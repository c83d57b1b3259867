respool: 1
variables:
  order: "6:0b1336d9"
  customer: "5:73b3062d"
  tmp1: "47:066af566"
  today: "20250314"
  root: "35:89106902"
  home: "32:19da293e"
  tmp2: "47:5ab45fa5"
  tmp: "35:080be065"
  today2: "20250316"
exchanges:
- call: 1
  request:
    url: http://127.0.0.1:44331/v1/chat/completions
    body:
      model: m
      stream: true
      messages:
      - role: user
        content: |-
          Open {{tmp1}}/openai-chat.txt for {{order}}, customer {{customer}}, on {{today}}.
  # "Open {{tmp1}}/openai-chat.txt for {{order}}, customer {{customer}}, on {{today}}." -> open({"path":"{{tmp1}}/openai-chat.txt","customer":"{{customer:number}}"})
  response:
    status: 200
    type: text/event-stream
    shapes: |
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"role":"assistant","content":"","refusal":null},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"content":§},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"id":"call_kzMFYe89ftsJQAY41pu7hUo8","type":"function","function":{"name":"open","arguments":""}}]},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"function":{"arguments":§}}]},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{},"logprobs":null,"finish_reason":"tool_calls"}],"usage":null}¶¶
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[],"usage":{"prompt_tokens":10,"completion_tokens":52,"total_tokens":62,"prompt_tokens_details":{"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}¶¶
      data: [DONE]¶¶
    events: |
      8 0
      2 1 "Open {{tmp1}}"
      2 1 ""
      2 1 ""
      2 1 ""
      2 1 "/openai-"
      2 1 "chat.txt for"
      2 1 " {{order}}, cus"
      2 1 "tomer {{customer}},"
      2 1 " on {{today}}"
      3 1 "."
      2 2
      2 3 "{\"path\":\"{{tmp1}}"
      3 3 ""
      2 3 ""
      0 3 ""
      3 3 "/ope"
      3 3 "nai-chat.txt"
      2 3 "\",\"customer\""
      2 3 ":\"{{customer:number}}\"}"
      2 4
      2 5
      2 6
- call: 2
  request:
    url: http://127.0.0.1:44331/v1/responses
    body:
      model: m
      stream: true
      input:
      - role: user
        content: |-
          Open {{tmp1}}/openai-responses.txt for {{order}}, customer {{customer}}, on {{today}}.
  # "Open {{tmp1}}/openai-responses.txt for {{order}}, customer {{customer}}, on {{today}}." -> open({"path":"{{tmp1}}/openai-responses.txt","customer":"{{customer:number}}"})
  response:
    status: 200
    type: text/event-stream
    shapes: |
      event: response.created¶data: {"type":"response.created","response":{"id":"resp_eRqPZhfU6ilAHtDuZHNuDexz","object":"response","created_at":0,"status":"in_progress","error":null,"incomplete_details":null,"model":"m","output":[],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":null},"sequence_number":0}¶¶
      event: response.in_progress¶data: {"type":"response.in_progress","response":{"id":"resp_eRqPZhfU6ilAHtDuZHNuDexz","object":"response","created_at":0,"status":"in_progress","error":null,"incomplete_details":null,"model":"m","output":[],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":null},"sequence_number":1}¶¶
      event: response.output_item.added¶data: {"type":"response.output_item.added","output_index":0,"item":{"id":"msg_resp_eRqPZhfU6ilAHtDuZHNuDexz","type":"message","status":"in_progress","role":"assistant","content":[]},"sequence_number":2}¶¶
      event: response.content_part.added¶data: {"type":"response.content_part.added","content_index":0,"part":{"type":"output_text","annotations":[],"logprobs":[],"text":""},"item_id":"msg_resp_eRqPZhfU6ilAHtDuZHNuDexz","output_index":0,"sequence_number":3}¶¶
      event: response.output_text.delta¶data: {"type":"response.output_text.delta","content_index":0,"logprobs":[],"delta":§,"item_id":"msg_resp_eRqPZhfU6ilAHtDuZHNuDexz","output_index":0,"sequence_number":§}¶¶
      event: response.output_text.done¶data: {"type":"response.output_text.done","content_index":0,"logprobs":[],"text":"Open {{tmp1}}/openai-responses.txt for {{order}}, customer {{customer}}, on {{today}}.","item_id":"msg_resp_eRqPZhfU6ilAHtDuZHNuDexz","output_index":0,"sequence_number":14}¶¶
      event: response.content_part.done¶data: {"type":"response.content_part.done","content_index":0,"part":{"type":"output_text","annotations":[],"logprobs":[],"text":"Open {{tmp1}}/openai-responses.txt for {{order}}, customer {{customer}}, on {{today}}."},"item_id":"msg_resp_eRqPZhfU6ilAHtDuZHNuDexz","output_index":0,"sequence_number":15}¶¶
      event: response.output_item.done¶data: {"type":"response.output_item.done","output_index":0,"item":{"id":"msg_resp_eRqPZhfU6ilAHtDuZHNuDexz","type":"message","status":"completed","role":"assistant","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"Open {{tmp1}}/openai-responses.txt for {{order}}, customer {{customer}}, on {{today}}."}]},"sequence_number":16}¶¶
      event: response.output_item.added¶data: {"type":"response.output_item.added","output_index":1,"item":{"id":"fc_resp_eRqPZhfU6ilAHtDuZHNuDexz_0","status":"in_progress","type":"function_call","call_id":"call_XMOmVRYFoLTpwzNPXrVVTEBJ","name":"open","arguments":""},"sequence_number":17}¶¶
      event: response.function_call_arguments.delta¶data: {"type":"response.function_call_arguments.delta","delta":§,"item_id":"fc_resp_eRqPZhfU6ilAHtDuZHNuDexz_0","output_index":1,"sequence_number":§}¶¶
      event: response.function_call_arguments.done¶data: {"type":"response.function_call_arguments.done","arguments":"{\"path\":\"{{tmp1}}/openai-responses.txt\",\"customer\":\"{{customer:number}}\"}","item_id":"fc_resp_eRqPZhfU6ilAHtDuZHNuDexz_0","output_index":1,"sequence_number":26}¶¶
      event: response.output_item.done¶data: {"type":"response.output_item.done","output_index":1,"item":{"id":"fc_resp_eRqPZhfU6ilAHtDuZHNuDexz_0","status":"completed","type":"function_call","call_id":"call_XMOmVRYFoLTpwzNPXrVVTEBJ","name":"open","arguments":"{\"path\":\"{{tmp1}}/openai-responses.txt\",\"customer\":\"{{customer:number}}\"}"},"sequence_number":27}¶¶
      event: response.completed¶data: {"type":"response.completed","response":{"id":"resp_eRqPZhfU6ilAHtDuZHNuDexz","object":"response","created_at":0,"status":"completed","error":null,"incomplete_details":null,"model":"m","output":[{"id":"msg_resp_eRqPZhfU6ilAHtDuZHNuDexz","type":"message","status":"completed","role":"assistant","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"Open {{tmp1}}/openai-responses.txt for {{order}}, customer {{customer}}, on {{today}}."}]},{"id":"fc_resp_eRqPZhfU6ilAHtDuZHNuDexz_0","status":"completed","type":"function_call","call_id":"call_XMOmVRYFoLTpwzNPXrVVTEBJ","name":"open","arguments":"{\"path\":\"{{tmp1}}/openai-responses.txt\",\"customer\":\"{{customer:number}}\"}"}],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":{"input_tokens":10,"input_tokens_details":{"cached_tokens":0},"output_tokens":54,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":64}},"sequence_number":28}¶¶
    events: |
      7 0
      2 1
      2 2
      2 3
      2 4 "Open {{tmp1}}" 4
      2 4 "" 5
      4 4 "" 6
      0 4 "" 7
      2 4 "/openai-" 8
      3 4 "responses.tx" 9
      2 4 "t for {{order}}" 10
      2 4 ", customer {{customer}}" 11
      2 4 ", on {{today}}" 12
      3 4 "." 13
      2 5
      3 6
      2 7
      2 8
      2 9 "{\"path\":\"{{tmp1}}" 18
      1 9 "" 19
      4 9 "" 20
      0 9 "" 21
      3 9 "/ope" 22
      2 9 "nai-response" 23
      2 9 "s.txt\",\"cust" 24
      2 9 "omer\":\"{{customer:number}}\"}" 25
      1 10
      3 11
      2 12
- call: 3
  request:
    url: http://127.0.0.1:44331/v1/messages
    body:
      model: m
      max_tokens: 99
      stream: true
      messages:
      - role: user
        content: |-
          Open {{tmp1}}/anthropic.txt for {{order}}, customer {{customer}}, on {{today}}.
  # "Open {{tmp1}}/anthropic.txt for {{order}}, customer {{customer}}, on {{today}}." -> open({"path":"{{tmp1}}/anthropic.txt","customer":"{{customer:number}}"})
  response:
    status: 200
    type: text/event-stream
    shapes: |
      event: message_start¶data: {"type":"message_start","message":{"id":"msg_conOA5jmXQ8JszaDVq56aBh3","type":"message","role":"assistant","model":"m","content":[],"stop_reason":null,"stop_sequence":null,"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":1,"service_tier":"standard"}}}¶¶
      event: ping¶data: {"type":"ping"}¶¶
      event: content_block_start¶data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}¶¶
      event: content_block_delta¶data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":§}}¶¶
      event: content_block_stop¶data: {"type":"content_block_stop","index":§}¶¶
      event: content_block_start¶data: {"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"toolu_VFuXSSySst9fMIsZvVsoDLmp","name":"open","input":{}}}¶¶
      event: content_block_delta¶data: {"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":§}}¶¶
      event: message_delta¶data: {"type":"message_delta","delta":{"stop_reason":"tool_use","stop_sequence":null},"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":51}}¶¶
      event: message_stop¶data: {"type":"message_stop"}¶¶
    events: |
      5 0
      2 1
      2 2
      3 3 "Open {{tmp1}}"
      2 3 ""
      3 3 ""
      1 3 ""
      2 3 "/anthrop"
      2 3 "ic.txt for {{order}}"
      4 3 ", custo"
      0 3 "mer {{customer}}, o"
      2 3 "n {{today}}"
      2 3 "."
      2 4 0
      2 5
      2 6 "{\"path\":\"{{tmp1}}"
      3 6 ""
      2 6 ""
      3 6 ""
      4 6 "/ant"
      3 6 "hropic.txt\","
      1 6 "\"customer\":\"{{customer:number}}\""
      3 6 "}"
      3 4 1
      1 7
      3 8
- call: 4
  request:
    url: http://127.0.0.1:44331/v1beta/models/m:streamGenerateContent?alt=sse
    body:
      contents:
      - role: user
        parts:
        - text: |-
            Open {{tmp1}}/gemini.txt for {{order}}, customer {{customer}}, on {{today}}.
  # "Open {{tmp1}}/gemini.txt for {{order}}, customer {{customer}}, on {{today}}." -> open({"path":"{{tmp1}}/gemini.txt","customer":"{{customer:number}}"})
  response:
    status: 200
    type: text/event-stream
    shapes: |
      data: {"candidates":[{"content":{"parts":[{"text":§}],"role":"model"},"index":0}],"modelVersion":"m","responseId":"resp_u4ysW92RgeoFF5UrUAkTpyTp"}¶¶
      data: {"candidates":[{"content":{"parts":[{"functionCall":{"id":"call_3Ly6qafeofWCZMJpG1eghke5","name":"open","args":{"path":"{{tmp1}}/gemini.txt","customer":"{{customer:number}}"}}}],"role":"model"},"index":0}],"modelVersion":"m","responseId":"resp_u4ysW92RgeoFF5UrUAkTpyTp"}¶¶
      data: {"candidates":[{"content":{"parts":[{"text":""}],"role":"model"},"finishReason":"STOP","index":0}],"usageMetadata":{"promptTokenCount":10,"candidatesTokenCount":49,"totalTokenCount":59},"modelVersion":"m","responseId":"resp_u4ysW92RgeoFF5UrUAkTpyTp"}¶¶
    events: |
      6 0 "Open {{tmp1}}"
      3 0 ""
      3 0 ""
      3 0 ""
      3 0 "/gemini."
      1 0 "txt for {{order}}"
      3 0 ", customer"
      2 0 " {{customer}}, on {{today}}"
      3 0 "."
      1 1
      3 2
- call: 5
  request:
    url: http://127.0.0.1:44331/model/m/converse-stream
    body:
      messages:
      - role: user
        content:
        - text: |-
            Open {{tmp1}}/bedrock-converse.txt for {{order}}, customer {{customer}}, on {{today}}.
  # "Open {{tmp1}}/bedrock-converse.txt for {{order}}, customer {{customer}}, on {{today}}." -> open({"path":"{{tmp1}}/bedrock-converse.txt","customer":"{{customer:number}}"})
  response:
    status: 200
    type: application/vnd.amazon.eventstream
    framing: aws-event-stream
    shapes: |
      {":event-type":"messageStart",":content-type":"application/json",":message-type":"event"}¶{"role":"assistant"}
      {":event-type":"contentBlockDelta",":content-type":"application/json",":message-type":"event"}¶{"contentBlockIndex":0,"delta":{"text":§}}
      {":event-type":"contentBlockStop",":content-type":"application/json",":message-type":"event"}¶{"contentBlockIndex":§}
      {":event-type":"contentBlockStart",":content-type":"application/json",":message-type":"event"}¶{"contentBlockIndex":1,"start":{"toolUse":{"toolUseId":"tooluse_GnF9Kz8T6JlEw2dD3Kd3k82a","name":"open"}}}
      {":event-type":"contentBlockDelta",":content-type":"application/json",":message-type":"event"}¶{"contentBlockIndex":1,"delta":{"toolUse":{"input":§}}}
      {":event-type":"messageStop",":content-type":"application/json",":message-type":"event"}¶{"stopReason":"tool_use"}
      {":event-type":"metadata",":content-type":"application/json",":message-type":"event"}¶{"usage":{"inputTokens":10,"outputTokens":54,"totalTokens":64},"metrics":{"latencyMs":0}}
    events: |
      7 0
      2 1 "Open {{tmp1}}"
      2 1 ""
      2 1 ""
      2 1 ""
      3 1 "/bedrock"
      2 1 "-converse.tx"
      3 1 "t for {{order}}"
      2 1 ", customer {{customer}}"
      3 1 ", on {{today}}"
      2 1 "."
      1 2 0
      3 3
      3 4 "{\"path\":\"{{tmp1}}"
      2 4 ""
      2 4 ""
      3 4 ""
      3 4 "/bed"
      2 4 "rock-convers"
      2 4 "e.txt\",\"cust"
      2 4 "omer\":\"{{customer:number}}\"}"
      2 2 1
      2 5
      3 6
- call: 6
  request:
    url: http://127.0.0.1:44331/api/chat
    body:
      model: m
      stream: true
      messages:
      - role: user
        content: |-
          Open {{tmp1}}/ollama.txt for {{order}}, customer {{customer}}, on {{today}}.
  # "Open {{tmp1}}/ollama.txt for {{order}}, customer {{customer}}, on {{today}}." -> open({"path":"{{tmp1}}/ollama.txt","customer":"{{customer:number}}"})
  response:
    status: 200
    type: application/x-ndjson
    shapes: |
      {"model":"m","created_at":"2026-01-01T00:00:00.000000Z","message":{"role":"assistant","content":§},"done":false}¶
      {"model":"m","created_at":"2026-01-01T00:00:00.000000Z","message":{"role":"assistant","content":"","tool_calls":[{"id":"call_eC9E0ghcSLucSdNdDcA590OU","function":{"index":0,"name":"open","arguments":{"path":"{{tmp1}}/ollama.txt","customer":"{{customer:number}}"}}}]},"done":false}¶
      {"model":"m","created_at":"2026-01-01T00:00:00.000000Z","message":{"role":"assistant","content":""},"done":true,"done_reason":"stop","total_duration":3000000,"load_duration":1000000,"prompt_eval_count":10,"prompt_eval_duration":1000000,"eval_count":49,"eval_duration":1000000}¶
    events: |
      5 0 "Open {{tmp1}}"
      1 0 ""
      3 0 ""
      2 0 ""
      3 0 "/ollama."
      1 0 "txt for {{order}}"
      3 0 ", customer"
      1 0 " {{customer}}, on {{today}}"
      3 0 "."
      1 1
      3 2
- call: 7
  request:
    url: http://127.0.0.1:44331/v1/chat/completions
    body:
      model: m
      stream: false
      messages:
      - role: user
        content: |-
          Copy {{root}}/a and {{home}}/b from {{tmp1}} to {{tmp2}}, both in {{tmp}} here.
  # "Copy {{root}}/a and {{home}}/b from {{tmp1}} to {{tmp2}}, both in {{tmp}} here."
  response:
    status: 200
    type: application/json
    delay: 7
    text: |-
      {"id":"chatcmpl-0hJwPb6uv0xAAzFxweJx7Fxq","object":"chat.completion","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"message":{"role":"assistant","content":"Copy {{root}}/a and {{home}}/b from {{tmp1}} to {{tmp2}}, both in {{tmp}} here.","refusal":null,"annotations":[]},"logprobs":null,"finish_reason":"stop"}],"usage":{"prompt_tokens":10,"completion_tokens":59,"total_tokens":69,"prompt_tokens_details":{"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}
- call: 8
  request:
    url: http://127.0.0.1:44331/v1/chat/completions
    body:
      model: m
      stream: false
      messages:
      - role: user
        content: |-
          It is {{today:dddd, MMMM Do, YYYY}}, or {{today:DD/MM/YYYY}}. The template says {{!today}}.
  # "It is {{today:dddd, MMMM Do, YYYY}}, or {{today:DD/MM/YYYY}}. The template says {{!today}}."
  response:
    status: 200
    type: application/json
    delay: 7
    text: |-
      {"id":"chatcmpl-4jP9dv5MjBL0J4whwJ8YxLn9","object":"chat.completion","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"message":{"role":"assistant","content":"It is {{today:dddd, MMMM Do, YYYY}}, or {{today:DD/MM/YYYY}}. The template says {{!today}}.","refusal":null,"annotations":[]},"logprobs":null,"finish_reason":"stop"}],"usage":{"prompt_tokens":10,"completion_tokens":19,"total_tokens":29,"prompt_tokens_details":{"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}
- call: 9
  request:
    url: http://127.0.0.1:44331/orders?ts=12
    body:
      order: "{{order}}"
      customer: "{{customer:number}}"
      log: "took {{mask:took}}"
      metadata:
        trace: 12
  response:
    status: 201
    type: application/json
    headers:
      location: "/orders/{{order}}"
    delay: 3
    text: |-
      {"{{order}}":"made"}
- call: 10
  request:
    method: GET
    url: "http://127.0.0.1:44331/files?in={{root}}"
  response:
    status: 200
    delay: 2
    text: "{{root}}"
- call: 11
  request:
    url: http://127.0.0.1:44331/v1/chat/completions
    body:
      model: m
      stream: false
      messages:
      - role: user
        content: "{{today2}} comes after {{today}}."
  # "{{today2}} comes after {{today}}."
  response:
    status: 200
    type: application/json
    delay: 6
    text: |-
      {"id":"chatcmpl-2AGhLzGH61McB32hwZhaG6lB","object":"chat.completion","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"message":{"role":"assistant","content":"{{today2}} comes after {{today}}.","refusal":null,"annotations":[]},"logprobs":null,"finish_reason":"stop"}],"usage":{"prompt_tokens":10,"completion_tokens":9,"total_tokens":19,"prompt_tokens_details":{"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}
complete: true
