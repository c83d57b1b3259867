respool: 2
entries:
- call: 1
  at: 8
  request:
    url: http://127.0.0.1:46253/v1/responses
    headers: {}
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
    delay: 34
    text: |-
      {"type":"error","error":{"message":"Too many requests. Try again shortly.","type":"invalid_request_error","param":null,"code":"rate_limit_exceeded"}}
- call: 2
  at: 54
  request:
    continues: 1
  # "Wait longer after each failed attempt."
  response:
    status: 200
    type: text/event-stream
    events: |
      id = "resp_eRqPZhfU6ilAHtDuZHNuDexz"
      id2 = "msg_resp_eRqPZhfU6ilAHtDuZHNuDexz"
      text = "Wait longer after each failed attempt."
      26 created-98b4
      4 in_progress-b00b 1
      7 output_item.added-9ac7 2
      8 content_part.added-53cd 3
      output_text.delta-66dd:
      5 "Wait" 4
      5 " longer" 5
      5 " after" 6
      6 " each" 7
      5 " failed" 8
      5 " attempt" 9
      7 "." 10
      11 output_text.done-bf4d 11
      8 content_part.done-28ab 12
      7 output_item.done-143a 13
      9 completed-e976 32 9 41 14
    checksum: crc-29b01d1d
shapes: |
  completed-e976 event: response.completed¶data: {"type":"response.completed","response":{"id":¤$id;,"object":"response","created_at":0,"status":"completed","error":null,"incomplete_details":null,"model":"scripted","output":[{"id":¤$id2;,"type":"message","status":"completed","role":"assistant","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":¤$text;}]}],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":{"input_tokens":§,"input_tokens_details":{"cached_tokens":0},"output_tokens":§,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":§}},"sequence_number":§}¶¶
  content_part.added-53cd event: response.content_part.added¶data: {"type":"response.content_part.added","content_index":0,"part":{"type":"output_text","annotations":[],"logprobs":[],"text":""},"item_id":¤$id2;,"output_index":0,"sequence_number":§}¶¶
  content_part.done-28ab event: response.content_part.done¶data: {"type":"response.content_part.done","content_index":0,"part":{"type":"output_text","annotations":[],"logprobs":[],"text":¤$text;},"item_id":¤$id2;,"output_index":0,"sequence_number":§}¶¶
  created-98b4 event: response.created¶data: {"type":"response.created","response":{"id":¤$id;,"object":"response","created_at":0,"status":"in_progress","error":null,"incomplete_details":null,"model":"scripted","output":[],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":null},"sequence_number":0}¶¶
  in_progress-b00b event: response.in_progress¶data: {"type":"response.in_progress","response":{"id":¤$id;,"object":"response","created_at":0,"status":"in_progress","error":null,"incomplete_details":null,"model":"scripted","output":[],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":null},"sequence_number":§}¶¶
  output_item.added-9ac7 event: response.output_item.added¶data: {"type":"response.output_item.added","output_index":0,"item":{"id":¤$id2;,"type":"message","status":"in_progress","role":"assistant","content":[]},"sequence_number":§}¶¶
  output_item.done-143a event: response.output_item.done¶data: {"type":"response.output_item.done","output_index":0,"item":{"id":¤$id2;,"type":"message","status":"completed","role":"assistant","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":¤$text;}]},"sequence_number":§}¶¶
  output_text.delta-66dd event: response.output_text.delta¶data: {"type":"response.output_text.delta","content_index":0,"logprobs":[],"delta":§,"item_id":¤$id2;,"output_index":0,"sequence_number":§}¶¶
  output_text.done-bf4d event: response.output_text.done¶data: {"type":"response.output_text.done","content_index":0,"logprobs":[],"text":¤$text;,"item_id":¤$id2;,"output_index":0,"sequence_number":§}¶¶
complete: true
