respool: 1
exchanges:
- call: 1
  request:
    url: http://127.0.0.1:33807/v1/responses
    body:
      model: m
      input:
      - role: user
        content: Count the shelves.
      tools:
      - type: function
        name: delegate
        description: Asks a sub-agent
        parameters: {"type":"object","properties":{"path":{"type":"string"}}}
        strict: false
      stream: true
      text:
        format:
          type: json_schema
          name: output
          schema: {"type":"object","properties":{"total":{"type":"number"}},"required":["total"]}
          strict: false
  # -> delegate({"path":"north"}), delegate({"path":"far south"})
  response:
    status: 200
    type: text/event-stream
    shapes: |
      event: response.created¶data: {"type":"response.created","response":{"id":"resp_etipscywkymKFBxbddnhHp1w","object":"response","created_at":0,"status":"in_progress","error":null,"incomplete_details":null,"model":"m","output":[],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":null},"sequence_number":0}¶¶
      event: response.in_progress¶data: {"type":"response.in_progress","response":{"id":"resp_etipscywkymKFBxbddnhHp1w","object":"response","created_at":0,"status":"in_progress","error":null,"incomplete_details":null,"model":"m","output":[],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":null},"sequence_number":1}¶¶
      event: response.output_item.added¶data: {"type":"response.output_item.added","output_index":§,"item":{"id":§,"status":"in_progress","type":"function_call","call_id":§,"name":"delegate","arguments":""},"sequence_number":§}¶¶
      event: response.function_call_arguments.delta¶data: {"type":"response.function_call_arguments.delta","delta":§,"item_id":§,"output_index":§,"sequence_number":§}¶¶
      event: response.function_call_arguments.done¶data: {"type":"response.function_call_arguments.done","arguments":§,"item_id":§,"output_index":§,"sequence_number":§}¶¶
      event: response.output_item.done¶data: {"type":"response.output_item.done","output_index":§,"item":{"id":§,"status":"completed","type":"function_call","call_id":§,"name":"delegate","arguments":§},"sequence_number":§}¶¶
      event: response.completed¶data: {"type":"response.completed","response":{"id":"resp_etipscywkymKFBxbddnhHp1w","object":"response","created_at":0,"status":"completed","error":null,"incomplete_details":null,"model":"m","output":[{"id":"fc_resp_etipscywkymKFBxbddnhHp1w_0","status":"completed","type":"function_call","call_id":"call_kzMFYe89ftsJQAY41pu7hUo8","name":"delegate","arguments":"{\"path\":\"north\"}"},{"id":"fc_resp_etipscywkymKFBxbddnhHp1w_1","status":"completed","type":"function_call","call_id":"call_j600u7DB7QlfvxtQyw5IeFoD","name":"delegate","arguments":"{\"path\":\"far south\"}"}],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":{"input_tokens":10,"input_tokens_details":{"cached_tokens":0},"output_tokens":13,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":23}},"sequence_number":12}¶¶
    events: |
      8 0
      1 1
      2 2 0 "fc_resp_etipscywkymKFBxbddnhHp1w_0" "call_kzMFYe89ftsJQAY41pu7hUo8" 2
      2 3 "{\"path\":\"nor" "fc_resp_etipscywkymKFBxbddnhHp1w_0" 0 3
      3 3 "th\"}" "fc_resp_etipscywkymKFBxbddnhHp1w_0" 0 4
      1 4 "{\"path\":\"north\"}" "fc_resp_etipscywkymKFBxbddnhHp1w_0" 0 5
      3 5 0 "fc_resp_etipscywkymKFBxbddnhHp1w_0" "call_kzMFYe89ftsJQAY41pu7hUo8" "{\"path\":\"north\"}" 6
      1 2 1 "fc_resp_etipscywkymKFBxbddnhHp1w_1" "call_j600u7DB7QlfvxtQyw5IeFoD" 7
      2 3 "{\"path\":\"far" "fc_resp_etipscywkymKFBxbddnhHp1w_1" 1 8
      3 3 " south\"}" "fc_resp_etipscywkymKFBxbddnhHp1w_1" 1 9
      1 4 "{\"path\":\"far south\"}" "fc_resp_etipscywkymKFBxbddnhHp1w_1" 1 10
      3 5 1 "fc_resp_etipscywkymKFBxbddnhHp1w_1" "call_j600u7DB7QlfvxtQyw5IeFoD" "{\"path\":\"far south\"}" 11
      3 6
- call: 2
  request:
    url: http://127.0.0.1:33807/v1/messages
    body:
      model: m
      max_tokens: 8192
      messages:
      - role: user
        content: See north
      stream: true
  # "9 items."
  response:
    status: 200
    type: text/event-stream
    shapes: |
      event: message_start¶data: {"type":"message_start","message":{"id":"msg_eRqPZhfU6ilAHtDuZHNuDexz","type":"message","role":"assistant","model":"m","content":[],"stop_reason":null,"stop_sequence":null,"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":1,"service_tier":"standard"}}}¶¶
      event: ping¶data: {"type":"ping"}¶¶
      event: content_block_start¶data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}¶¶
      event: content_block_delta¶data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"9 items."}}¶¶
      event: content_block_stop¶data: {"type":"content_block_stop","index":0}¶¶
      event: message_delta¶data: {"type":"message_delta","delta":{"stop_reason":"end_turn","stop_sequence":null},"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":2}}¶¶
      event: message_stop¶data: {"type":"message_stop"}¶¶
    events: |
      8 0
      1 1
      2 2
      3 3
      2 4
      3 5
      3 6
- call: 3
  request:
    continues: 2
    changes:
    - set: /messages/0
      to:
        role: user
        content: See far south
  # "13 items."
  response:
    status: 200
    type: text/event-stream
    shapes: |
      event: message_start¶data: {"type":"message_start","message":{"id":"msg_conOA5jmXQ8JszaDVq56aBh3","type":"message","role":"assistant","model":"m","content":[],"stop_reason":null,"stop_sequence":null,"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":1,"service_tier":"standard"}}}¶¶
      event: ping¶data: {"type":"ping"}¶¶
      event: content_block_start¶data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}¶¶
      event: content_block_delta¶data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"13 items."}}¶¶
      event: content_block_stop¶data: {"type":"content_block_stop","index":0}¶¶
      event: message_delta¶data: {"type":"message_delta","delta":{"stop_reason":"end_turn","stop_sequence":null},"usage":{"input_tokens":10,"cache_creation_input_tokens":null,"cache_read_input_tokens":null,"output_tokens":3}}¶¶
      event: message_stop¶data: {"type":"message_stop"}¶¶
    events: |
      6 0
      1 1
      3 2
      1 3
      3 4
      1 5
      3 6
- call: 4
  request:
    continues: 1
    append:
      input:
      - id: fc_resp_etipscywkymKFBxbddnhHp1w_0
        status: completed
        type: function_call
        call_id: call_kzMFYe89ftsJQAY41pu7hUo8
        name: delegate
        arguments: |-
          {"path":"north"}
      - id: fc_resp_etipscywkymKFBxbddnhHp1w_1
        status: completed
        type: function_call
        call_id: call_j600u7DB7QlfvxtQyw5IeFoD
        name: delegate
        arguments: |-
          {"path":"far south"}
      - type: function_call_output
        call_id: call_kzMFYe89ftsJQAY41pu7hUo8
        output: "9 items."
      - type: function_call_output
        call_id: call_j600u7DB7QlfvxtQyw5IeFoD
        output: "13 items."
  # "{"total":21}"
  response:
    status: 200
    type: text/event-stream
    shapes: |
      event: response.created¶data: {"type":"response.created","response":{"id":"resp_u4ysW92RgeoFF5UrUAkTpyTp","object":"response","created_at":0,"status":"in_progress","error":null,"incomplete_details":null,"model":"m","output":[],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":null},"sequence_number":0}¶¶
      event: response.in_progress¶data: {"type":"response.in_progress","response":{"id":"resp_u4ysW92RgeoFF5UrUAkTpyTp","object":"response","created_at":0,"status":"in_progress","error":null,"incomplete_details":null,"model":"m","output":[],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":null},"sequence_number":1}¶¶
      event: response.output_item.added¶data: {"type":"response.output_item.added","output_index":0,"item":{"id":"msg_resp_u4ysW92RgeoFF5UrUAkTpyTp","type":"message","status":"in_progress","role":"assistant","content":[]},"sequence_number":2}¶¶
      event: response.content_part.added¶data: {"type":"response.content_part.added","content_index":0,"part":{"type":"output_text","annotations":[],"logprobs":[],"text":""},"item_id":"msg_resp_u4ysW92RgeoFF5UrUAkTpyTp","output_index":0,"sequence_number":3}¶¶
      event: response.output_text.delta¶data: {"type":"response.output_text.delta","content_index":0,"logprobs":[],"delta":"{\"total\":21}","item_id":"msg_resp_u4ysW92RgeoFF5UrUAkTpyTp","output_index":0,"sequence_number":4}¶¶
      event: response.output_text.done¶data: {"type":"response.output_text.done","content_index":0,"logprobs":[],"text":"{\"total\":21}","item_id":"msg_resp_u4ysW92RgeoFF5UrUAkTpyTp","output_index":0,"sequence_number":5}¶¶
      event: response.content_part.done¶data: {"type":"response.content_part.done","content_index":0,"part":{"type":"output_text","annotations":[],"logprobs":[],"text":"{\"total\":21}"},"item_id":"msg_resp_u4ysW92RgeoFF5UrUAkTpyTp","output_index":0,"sequence_number":6}¶¶
      event: response.output_item.done¶data: {"type":"response.output_item.done","output_index":0,"item":{"id":"msg_resp_u4ysW92RgeoFF5UrUAkTpyTp","type":"message","status":"completed","role":"assistant","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"{\"total\":21}"}]},"sequence_number":7}¶¶
      event: response.completed¶data: {"type":"response.completed","response":{"id":"resp_u4ysW92RgeoFF5UrUAkTpyTp","object":"response","created_at":0,"status":"completed","error":null,"incomplete_details":null,"model":"m","output":[{"id":"msg_resp_u4ysW92RgeoFF5UrUAkTpyTp","type":"message","status":"completed","role":"assistant","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"{\"total\":21}"}]}],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":{"input_tokens":10,"input_tokens_details":{"cached_tokens":0},"output_tokens":3,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":13}},"sequence_number":8}¶¶
    events: |
      6 0
      2 1
      3 2
      2 3
      3 4
      2 5
      3 6
      2 7
      3 8
complete: true
