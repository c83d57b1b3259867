respool: 1
exchanges:
- call: 1
  request:
    url: http://127.0.0.1:32909/v1/responses
    body:
      model: scripted
      input:
      - role: user
        content: Explain backoff in one line.
      stream: true
  # failed: HTTP 429: Too many requests. Try again shortly.
  response:
    status: 429
    type: application/json
    headers:
      retry-after: "0"
    delay: 10
    text: |-
      {"type":"error","error":{"message":"Too many requests. Try again shortly.","type":"invalid_request_error","param":null,"code":"rate_limit_exceeded"}}
- call: 2
  request:
    continues: 1
  # "Wait longer after each failed attempt."
  response:
    status: 200
    type: text/event-stream
    shapes: |
      event: response.created¶data: {"type":"response.created","response":{"id":"resp_eRqPZhfU6ilAHtDuZHNuDexz","object":"response","created_at":0,"status":"in_progress","error":null,"incomplete_details":null,"model":"scripted","output":[],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":null},"sequence_number":0}¶¶
      event: response.in_progress¶data: {"type":"response.in_progress","response":{"id":"resp_eRqPZhfU6ilAHtDuZHNuDexz","object":"response","created_at":0,"status":"in_progress","error":null,"incomplete_details":null,"model":"scripted","output":[],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":null},"sequence_number":1}¶¶
      event: response.output_item.added¶data: {"type":"response.output_item.added","output_index":0,"item":{"id":"msg_resp_eRqPZhfU6ilAHtDuZHNuDexz","type":"message","status":"in_progress","role":"assistant","content":[]},"sequence_number":2}¶¶
      event: response.content_part.added¶data: {"type":"response.content_part.added","content_index":0,"part":{"type":"output_text","annotations":[],"logprobs":[],"text":""},"item_id":"msg_resp_eRqPZhfU6ilAHtDuZHNuDexz","output_index":0,"sequence_number":3}¶¶
      event: response.output_text.delta¶data: {"type":"response.output_text.delta","content_index":0,"logprobs":[],"delta":§,"item_id":"msg_resp_eRqPZhfU6ilAHtDuZHNuDexz","output_index":0,"sequence_number":§}¶¶
      event: response.output_text.done¶data: {"type":"response.output_text.done","content_index":0,"logprobs":[],"text":"Wait longer after each failed attempt.","item_id":"msg_resp_eRqPZhfU6ilAHtDuZHNuDexz","output_index":0,"sequence_number":11}¶¶
      event: response.content_part.done¶data: {"type":"response.content_part.done","content_index":0,"part":{"type":"output_text","annotations":[],"logprobs":[],"text":"Wait longer after each failed attempt."},"item_id":"msg_resp_eRqPZhfU6ilAHtDuZHNuDexz","output_index":0,"sequence_number":12}¶¶
      event: response.output_item.done¶data: {"type":"response.output_item.done","output_index":0,"item":{"id":"msg_resp_eRqPZhfU6ilAHtDuZHNuDexz","type":"message","status":"completed","role":"assistant","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"Wait longer after each failed attempt."}]},"sequence_number":13}¶¶
      event: response.completed¶data: {"type":"response.completed","response":{"id":"resp_eRqPZhfU6ilAHtDuZHNuDexz","object":"response","created_at":0,"status":"completed","error":null,"incomplete_details":null,"model":"scripted","output":[{"id":"msg_resp_eRqPZhfU6ilAHtDuZHNuDexz","type":"message","status":"completed","role":"assistant","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"Wait longer after each failed attempt."}]}],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":{"input_tokens":32,"input_tokens_details":{"cached_tokens":0},"output_tokens":9,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":41}},"sequence_number":14}¶¶
    events: |
      7 0
      5 1
      6 2
      5 3
      5 4 "Wait" 4
      6 4 " longer" 5
      5 4 " after" 6
      5 4 " each" 7
      5 4 " failed" 8
      5 4 " attempt" 9
      5 4 "." 10
      5 5
      5 6
      6 7
      5 8
complete: true
