respool: 1
exchanges:
- call: 1
  request:
    url: http://127.0.0.1:34117/v1/responses
    body:
      model: m
      stream: true
      input:
      - role: user
        content: Fix the sum.
  # -> read_file({"path":"sum.js"})
  response:
    status: 200
    type: text/event-stream
    shapes: |
      event: response.created¶data: {"type":"response.created","response":{"id":"resp_etipscywkymKFBxbddnhHp1w","object":"response","created_at":0,"status":"in_progress","error":null,"incomplete_details":null,"model":"m","output":[],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":null},"sequence_number":0}¶¶
      event: response.in_progress¶data: {"type":"response.in_progress","response":{"id":"resp_etipscywkymKFBxbddnhHp1w","object":"response","created_at":0,"status":"in_progress","error":null,"incomplete_details":null,"model":"m","output":[],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":null},"sequence_number":1}¶¶
      event: response.output_item.added¶data: {"type":"response.output_item.added","output_index":0,"item":{"id":"rs_resp_etipscywkymKFBxbddnhHp1w","type":"reasoning","summary":[]},"sequence_number":2}¶¶
      event: response.reasoning_summary_part.added¶data: {"type":"response.reasoning_summary_part.added","summary_index":0,"part":{"type":"summary_text","text":""},"item_id":"rs_resp_etipscywkymKFBxbddnhHp1w","output_index":0,"sequence_number":3}¶¶
      event: response.reasoning_summary_text.delta¶data: {"type":"response.reasoning_summary_text.delta","summary_index":0,"delta":"Look first.","item_id":"rs_resp_etipscywkymKFBxbddnhHp1w","output_index":0,"sequence_number":4}¶¶
      event: response.reasoning_summary_text.done¶data: {"type":"response.reasoning_summary_text.done","summary_index":0,"text":"Look first.","item_id":"rs_resp_etipscywkymKFBxbddnhHp1w","output_index":0,"sequence_number":5}¶¶
      event: response.reasoning_summary_part.done¶data: {"type":"response.reasoning_summary_part.done","summary_index":0,"part":{"type":"summary_text","text":"Look first."},"item_id":"rs_resp_etipscywkymKFBxbddnhHp1w","output_index":0,"sequence_number":6}¶¶
      event: response.output_item.done¶data: {"type":"response.output_item.done","output_index":0,"item":{"id":"rs_resp_etipscywkymKFBxbddnhHp1w","type":"reasoning","summary":[{"type":"summary_text","text":"Look first."}]},"sequence_number":7}¶¶
      event: response.output_item.added¶data: {"type":"response.output_item.added","output_index":1,"item":{"id":"fc_resp_etipscywkymKFBxbddnhHp1w_0","status":"in_progress","type":"function_call","call_id":"call_true","name":"read_file","arguments":""},"sequence_number":8}¶¶
      event: response.function_call_arguments.delta¶data: {"type":"response.function_call_arguments.delta","delta":§,"item_id":"fc_resp_etipscywkymKFBxbddnhHp1w_0","output_index":1,"sequence_number":§}¶¶
      event: response.function_call_arguments.done¶data: {"type":"response.function_call_arguments.done","arguments":"{\"path\":\"sum.js\"}","item_id":"fc_resp_etipscywkymKFBxbddnhHp1w_0","output_index":1,"sequence_number":11}¶¶
      event: response.output_item.done¶data: {"type":"response.output_item.done","output_index":1,"item":{"id":"fc_resp_etipscywkymKFBxbddnhHp1w_0","status":"completed","type":"function_call","call_id":"call_true","name":"read_file","arguments":"{\"path\":\"sum.js\"}"},"sequence_number":12}¶¶
      event: response.completed¶data: {"type":"response.completed","response":{"id":"resp_etipscywkymKFBxbddnhHp1w","object":"response","created_at":0,"status":"completed","error":null,"incomplete_details":null,"model":"m","output":[{"id":"rs_resp_etipscywkymKFBxbddnhHp1w","type":"reasoning","summary":[{"type":"summary_text","text":"Look first."}]},{"id":"fc_resp_etipscywkymKFBxbddnhHp1w_0","status":"completed","type":"function_call","call_id":"call_true","name":"read_file","arguments":"{\"path\":\"sum.js\"}"}],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":{"input_tokens":10,"input_tokens_details":{"cached_tokens":0},"output_tokens":10,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":20}},"sequence_number":13}¶¶
    events: |
      19 0
      1 1
      3 2
      1 3
      3 4
      2 5
      3 6
      2 7
      3 8
      2 9 "{\"path\":\"sum" 9
      2 9 ".js\"}" 10
      3 10
      1 11
      3 12
- call: 2
  request:
    continues: 1
    append:
      input:
      - type: function_call
        call_id: call_true
        name: read_file
        arguments: |-
          {"path":"sum.js"}
      - type: function_call_output
        call_id: call_true
        output: "a + b + 1"
  # "Off by one: café 🙂"
  response:
    status: 200
    type: text/event-stream
    shapes: |
      event: response.created¶data: {"type":"response.created","response":{"id":"resp_eRqPZhfU6ilAHtDuZHNuDexz","object":"response","created_at":0,"status":"in_progress","error":null,"incomplete_details":null,"model":"m","output":[],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":null},"sequence_number":0}¶¶
      event: response.in_progress¶data: {"type":"response.in_progress","response":{"id":"resp_eRqPZhfU6ilAHtDuZHNuDexz","object":"response","created_at":0,"status":"in_progress","error":null,"incomplete_details":null,"model":"m","output":[],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":null},"sequence_number":1}¶¶
      event: response.output_item.added¶data: {"type":"response.output_item.added","output_index":0,"item":{"id":"msg_resp_eRqPZhfU6ilAHtDuZHNuDexz","type":"message","status":"in_progress","role":"assistant","content":[]},"sequence_number":2}¶¶
      event: response.content_part.added¶data: {"type":"response.content_part.added","content_index":0,"part":{"type":"output_text","annotations":[],"logprobs":[],"text":""},"item_id":"msg_resp_eRqPZhfU6ilAHtDuZHNuDexz","output_index":0,"sequence_number":3}¶¶
      event: response.output_text.delta¶data: {"type":"response.output_text.delta","content_index":0,"logprobs":[],"delta":§,"item_id":"msg_resp_eRqPZhfU6ilAHtDuZHNuDexz","output_index":0,"sequence_number":§}¶¶
      event: response.output_text.done¶data: {"type":"response.output_text.done","content_index":0,"logprobs":[],"text":"Off by one: café 🙂","item_id":"msg_resp_eRqPZhfU6ilAHtDuZHNuDexz","output_index":0,"sequence_number":6}¶¶
      event: response.content_part.done¶data: {"type":"response.content_part.done","content_index":0,"part":{"type":"output_text","annotations":[],"logprobs":[],"text":"Off by one: café 🙂"},"item_id":"msg_resp_eRqPZhfU6ilAHtDuZHNuDexz","output_index":0,"sequence_number":7}¶¶
      event: response.output_item.done¶data: {"type":"response.output_item.done","output_index":0,"item":{"id":"msg_resp_eRqPZhfU6ilAHtDuZHNuDexz","type":"message","status":"completed","role":"assistant","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"Off by one: café 🙂"}]},"sequence_number":8}¶¶
      event: response.completed¶data: {"type":"response.completed","response":{"id":"resp_eRqPZhfU6ilAHtDuZHNuDexz","object":"response","created_at":0,"status":"completed","error":null,"incomplete_details":null,"model":"m","output":[{"id":"msg_resp_eRqPZhfU6ilAHtDuZHNuDexz","type":"message","status":"completed","role":"assistant","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"Off by one: café 🙂"}]}],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":{"input_tokens":90,"input_tokens_details":{"cached_tokens":40,"cache_write_tokens":20},"output_tokens":8,"output_tokens_details":{"reasoning_tokens":3},"total_tokens":98}},"sequence_number":9}¶¶
    events: |
      9 0
      2 1
      1 2
      3 3
      1 4 "Off by one: " 4
      3 4 "café 🙂" 5
      1 5
      3 6
      1 7
      3 8
- call: 3
  request:
    url: http://127.0.0.1:34117/v1/responses
    body:
      model: m
      stream: false
      input:
      - role: user
        content: Fix the sum, in one piece.
  # -> read_file({"path":"sum.js"})
  response:
    status: 200
    type: application/json
    delay: 8
    text: |-
      {"id":"resp_conOA5jmXQ8JszaDVq56aBh3","object":"response","created_at":0,"status":"completed","error":null,"incomplete_details":null,"model":"m","output":[{"id":"rs_resp_conOA5jmXQ8JszaDVq56aBh3","type":"reasoning","summary":[{"type":"summary_text","text":"Look first."}]},{"id":"fc_resp_conOA5jmXQ8JszaDVq56aBh3_0","status":"completed","type":"function_call","call_id":"call_false","name":"read_file","arguments":"{\"path\":\"sum.js\"}"}],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":{"input_tokens":10,"input_tokens_details":{"cached_tokens":0},"output_tokens":10,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":20}}
- call: 4
  request:
    continues: 3
    append:
      input:
      - type: function_call
        call_id: call_false
        name: read_file
        arguments: |-
          {"path":"sum.js"}
      - type: function_call_output
        call_id: call_false
        output: "a + b + 1"
  # "Off by one: café 🙂"
  response:
    status: 200
    type: application/json
    delay: 7
    text: |-
      {"id":"resp_u4ysW92RgeoFF5UrUAkTpyTp","object":"response","created_at":0,"status":"completed","error":null,"incomplete_details":null,"model":"m","output":[{"id":"msg_resp_u4ysW92RgeoFF5UrUAkTpyTp","type":"message","status":"completed","role":"assistant","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"Off by one: café 🙂"}]}],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":{"input_tokens":90,"input_tokens_details":{"cached_tokens":40,"cache_write_tokens":20},"output_tokens":8,"output_tokens_details":{"reasoning_tokens":3},"total_tokens":98}}
complete: true
