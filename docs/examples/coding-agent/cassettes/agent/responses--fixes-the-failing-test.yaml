respool: 1
test:
- agent.test.ts
- responses
- fixes the failing test
variables:
  tmp1: "16:a1f0f809"
  today: "20270102"
exchanges:
- call: 1
  request:
    url: http://127.0.0.1:36597/v1/responses
    body:
      model: gpt-5
      input:
      - role: developer
        content: |-
          You are a coding agent working in {{tmp1}}.
          Today is {{today}}.
          Never delete files without asking.
      - role: user
        content:
        - type: input_text
          text: check.js fails. Fix the code, and note the fix in CHANGES.md.
      tools:
      - type: function
        name: list_files
        description: List the files of the project.
        parameters: {"$schema":"http://json-schema.org/draft-07/schema#","type":"object","properties":{},"additionalProperties":false}
        strict: false
      - type: function
        name: read_file
        description: Read a file.
        parameters: {"$schema":"http://json-schema.org/draft-07/schema#","type":"object","properties":{"path":{"type":"string"}},"required":["path"],"additionalProperties":false}
        strict: false
      - type: function
        name: write_file
        description: Create or replace a file.
        parameters: {"$schema":"http://json-schema.org/draft-07/schema#","type":"object","properties":{"path":{"type":"string"},"content":{"type":"string"}},"required":["path","content"],"additionalProperties":false}
        strict: false
      - type: function
        name: delegate
        description: Give a question to a read-only sub-agent.
        parameters: {"$schema":"http://json-schema.org/draft-07/schema#","type":"object","properties":{"question":{"type":"string"}},"required":["question"],"additionalProperties":false}
        strict: false
      tool_choice: auto
      stream: true
  # "I will look around first." -> list_files({})
  response:
    status: 200
    type: text/event-stream
    shapes: |
      event: response.created¶data: {"type":"response.created","response":{"id":"resp_0qOUi1qa8F4C29ObiS09A3Qb","object":"response","created_at":0,"status":"in_progress","error":null,"incomplete_details":null,"model":"gpt-5","output":[],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":null},"sequence_number":0}¶¶
      event: response.in_progress¶data: {"type":"response.in_progress","response":{"id":"resp_0qOUi1qa8F4C29ObiS09A3Qb","object":"response","created_at":0,"status":"in_progress","error":null,"incomplete_details":null,"model":"gpt-5","output":[],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":null},"sequence_number":1}¶¶
      event: response.output_item.added¶data: {"type":"response.output_item.added","output_index":0,"item":{"id":"msg_resp_0qOUi1qa8F4C29ObiS09A3Qb","type":"message","status":"in_progress","role":"assistant","content":[]},"sequence_number":2}¶¶
      event: response.content_part.added¶data: {"type":"response.content_part.added","content_index":0,"part":{"type":"output_text","annotations":[],"logprobs":[],"text":""},"item_id":"msg_resp_0qOUi1qa8F4C29ObiS09A3Qb","output_index":0,"sequence_number":3}¶¶
      event: response.output_text.delta¶data: {"type":"response.output_text.delta","content_index":0,"logprobs":[],"delta":§,"item_id":"msg_resp_0qOUi1qa8F4C29ObiS09A3Qb","output_index":0,"sequence_number":§}¶¶
      event: response.output_text.done¶data: {"type":"response.output_text.done","content_index":0,"logprobs":[],"text":"I will look around first.","item_id":"msg_resp_0qOUi1qa8F4C29ObiS09A3Qb","output_index":0,"sequence_number":10}¶¶
      event: response.content_part.done¶data: {"type":"response.content_part.done","content_index":0,"part":{"type":"output_text","annotations":[],"logprobs":[],"text":"I will look around first."},"item_id":"msg_resp_0qOUi1qa8F4C29ObiS09A3Qb","output_index":0,"sequence_number":11}¶¶
      event: response.output_item.done¶data: {"type":"response.output_item.done","output_index":0,"item":{"id":"msg_resp_0qOUi1qa8F4C29ObiS09A3Qb","type":"message","status":"completed","role":"assistant","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"I will look around first."}]},"sequence_number":12}¶¶
      event: response.output_item.added¶data: {"type":"response.output_item.added","output_index":1,"item":{"id":"fc_resp_0qOUi1qa8F4C29ObiS09A3Qb_0","status":"in_progress","type":"function_call","call_id":"call_Ck9Qplrjpven7iS4r7AbgnU4","name":"list_files","arguments":""},"sequence_number":13}¶¶
      event: response.function_call_arguments.delta¶data: {"type":"response.function_call_arguments.delta","delta":"{}","item_id":"fc_resp_0qOUi1qa8F4C29ObiS09A3Qb_0","output_index":1,"sequence_number":14}¶¶
      event: response.function_call_arguments.done¶data: {"type":"response.function_call_arguments.done","arguments":"{}","item_id":"fc_resp_0qOUi1qa8F4C29ObiS09A3Qb_0","output_index":1,"sequence_number":15}¶¶
      event: response.output_item.done¶data: {"type":"response.output_item.done","output_index":1,"item":{"id":"fc_resp_0qOUi1qa8F4C29ObiS09A3Qb_0","status":"completed","type":"function_call","call_id":"call_Ck9Qplrjpven7iS4r7AbgnU4","name":"list_files","arguments":"{}"},"sequence_number":16}¶¶
      event: response.completed¶data: {"type":"response.completed","response":{"id":"resp_0qOUi1qa8F4C29ObiS09A3Qb","object":"response","created_at":0,"status":"completed","error":null,"incomplete_details":null,"model":"gpt-5","output":[{"id":"msg_resp_0qOUi1qa8F4C29ObiS09A3Qb","type":"message","status":"completed","role":"assistant","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"I will look around first."}]},{"id":"fc_resp_0qOUi1qa8F4C29ObiS09A3Qb_0","status":"completed","type":"function_call","call_id":"call_Ck9Qplrjpven7iS4r7AbgnU4","name":"list_files","arguments":"{}"}],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":{"input_tokens":10,"input_tokens_details":{"cached_tokens":0},"output_tokens":10,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":20}},"sequence_number":17}¶¶
    events: |
      7 0
      0 1
      0 2
      0 3
      0 4 "I" 4
      0 4 " will" 5
      0 4 " look" 6
      0 4 " around" 7
      0 4 " first" 8
      0 4 "." 9
      0 5
      0 6
      0 7
      0 8
      0 9
      0 10
      0 11
      0 12
- call: 2
  request:
    continues: 1
    append:
      input:
      - role: assistant
        content: I will look around first.
      - type: function_call
        call_id: call_Ck9Qplrjpven7iS4r7AbgnU4
        name: list_files
        arguments: "{}"
      - type: function_call_output
        call_id: call_Ck9Qplrjpven7iS4r7AbgnU4
        output: |-
          check.js
          sum.js
  # -> delegate({"question":"What does check.js expect?"}), delegate({"question":"What does sum.js compute?"})
  response:
    status: 200
    type: text/event-stream
    shapes: |
      event: response.created¶data: {"type":"response.created","response":{"id":"resp_eKp66xbmqkVPgjVHADDsUwxu","object":"response","created_at":0,"status":"in_progress","error":null,"incomplete_details":null,"model":"gpt-5","output":[],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":null},"sequence_number":0}¶¶
      event: response.in_progress¶data: {"type":"response.in_progress","response":{"id":"resp_eKp66xbmqkVPgjVHADDsUwxu","object":"response","created_at":0,"status":"in_progress","error":null,"incomplete_details":null,"model":"gpt-5","output":[],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":null},"sequence_number":1}¶¶
      event: response.output_item.added¶data: {"type":"response.output_item.added","output_index":§,"item":{"id":§,"status":"in_progress","type":"function_call","call_id":§,"name":"delegate","arguments":""},"sequence_number":§}¶¶
      event: response.function_call_arguments.delta¶data: {"type":"response.function_call_arguments.delta","delta":§,"item_id":§,"output_index":§,"sequence_number":§}¶¶
      event: response.function_call_arguments.done¶data: {"type":"response.function_call_arguments.done","arguments":§,"item_id":§,"output_index":§,"sequence_number":§}¶¶
      event: response.output_item.done¶data: {"type":"response.output_item.done","output_index":§,"item":{"id":§,"status":"completed","type":"function_call","call_id":§,"name":"delegate","arguments":§},"sequence_number":§}¶¶
      event: response.completed¶data: {"type":"response.completed","response":{"id":"resp_eKp66xbmqkVPgjVHADDsUwxu","object":"response","created_at":0,"status":"completed","error":null,"incomplete_details":null,"model":"gpt-5","output":[{"id":"fc_resp_eKp66xbmqkVPgjVHADDsUwxu_0","status":"completed","type":"function_call","call_id":"call_MD1P7fC2ut0YO63uUefAunYx","name":"delegate","arguments":"{\"question\":\"What does check.js expect?\"}"},{"id":"fc_resp_eKp66xbmqkVPgjVHADDsUwxu_1","status":"completed","type":"function_call","call_id":"call_Fj4qGr6xzzEKphbk3kBiFUOJ","name":"delegate","arguments":"{\"question\":\"What does sum.js compute?\"}"}],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":{"input_tokens":10,"input_tokens_details":{"cached_tokens":0},"output_tokens":25,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":35}},"sequence_number":28}¶¶
    events: |
      6 0
      0 1
      0 2 0 "fc_resp_eKp66xbmqkVPgjVHADDsUwxu_0" "call_MD1P7fC2ut0YO63uUefAunYx" 2
      0 3 "{\"" "fc_resp_eKp66xbmqkVPgjVHADDsUwxu_0" 0 3
      0 3 "question" "fc_resp_eKp66xbmqkVPgjVHADDsUwxu_0" 0 4
      0 3 "\":\"" "fc_resp_eKp66xbmqkVPgjVHADDsUwxu_0" 0 5
      0 3 "What" "fc_resp_eKp66xbmqkVPgjVHADDsUwxu_0" 0 6
      0 3 " does" "fc_resp_eKp66xbmqkVPgjVHADDsUwxu_0" 0 7
      0 3 " check" "fc_resp_eKp66xbmqkVPgjVHADDsUwxu_0" 0 8
      0 3 "." "fc_resp_eKp66xbmqkVPgjVHADDsUwxu_0" 0 9
      0 3 "js" "fc_resp_eKp66xbmqkVPgjVHADDsUwxu_0" 0 10
      0 3 " expect" "fc_resp_eKp66xbmqkVPgjVHADDsUwxu_0" 0 11
      0 3 "?\"}" "fc_resp_eKp66xbmqkVPgjVHADDsUwxu_0" 0 12
      0 4 "{\"question\":\"What does check.js expect?\"}" "fc_resp_eKp66xbmqkVPgjVHADDsUwxu_0" 0 13
      0 5 0 "fc_resp_eKp66xbmqkVPgjVHADDsUwxu_0" "call_MD1P7fC2ut0YO63uUefAunYx" "{\"question\":\"What does check.js expect?\"}" 14
      0 2 1 "fc_resp_eKp66xbmqkVPgjVHADDsUwxu_1" "call_Fj4qGr6xzzEKphbk3kBiFUOJ" 15
      0 3 "{\"" "fc_resp_eKp66xbmqkVPgjVHADDsUwxu_1" 1 16
      0 3 "question" "fc_resp_eKp66xbmqkVPgjVHADDsUwxu_1" 1 17
      0 3 "\":\"" "fc_resp_eKp66xbmqkVPgjVHADDsUwxu_1" 1 18
      0 3 "What" "fc_resp_eKp66xbmqkVPgjVHADDsUwxu_1" 1 19
      0 3 " does" "fc_resp_eKp66xbmqkVPgjVHADDsUwxu_1" 1 20
      0 3 " sum" "fc_resp_eKp66xbmqkVPgjVHADDsUwxu_1" 1 21
      0 3 "." "fc_resp_eKp66xbmqkVPgjVHADDsUwxu_1" 1 22
      0 3 "js" "fc_resp_eKp66xbmqkVPgjVHADDsUwxu_1" 1 23
      0 3 " compute" "fc_resp_eKp66xbmqkVPgjVHADDsUwxu_1" 1 24
      0 3 "?\"}" "fc_resp_eKp66xbmqkVPgjVHADDsUwxu_1" 1 25
      0 4 "{\"question\":\"What does sum.js compute?\"}" "fc_resp_eKp66xbmqkVPgjVHADDsUwxu_1" 1 26
      0 5 1 "fc_resp_eKp66xbmqkVPgjVHADDsUwxu_1" "call_Fj4qGr6xzzEKphbk3kBiFUOJ" "{\"question\":\"What does sum.js compute?\"}" 27
      0 6
- call: 3
  request:
    continues: 2
    changes:
    - remove: /stream
    - set: /input/0
      to:
        role: developer
        content: "You answer questions about the code in {{tmp1}}. Be brief."
    - set: /input/1
      to:
        role: user
        content:
        - type: input_text
          text: What does check.js expect?
    - splice: /input
      at: 2
      drop: 3
      insert: []
    - splice: /tools
      at: 2
      drop: 2
      insert: []
  # -> read_file({"path":"{{tmp1}}/check.js"})
  response:
    status: 200
    type: application/json
    delay: 5
    text: |-
      {"id":"resp_m9p6ov74UgFkYFQKZi2spQgG","object":"response","created_at":0,"status":"completed","error":null,"incomplete_details":null,"model":"gpt-5","output":[{"id":"fc_resp_m9p6ov74UgFkYFQKZi2spQgG_0","status":"completed","type":"function_call","call_id":"call_uh1sJzVFZQLHnzhoeeJSBVDb","name":"read_file","arguments":"{\"path\":\"{{tmp1}}/check.js\"}"}],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":{"input_tokens":10,"input_tokens_details":{"cached_tokens":0},"output_tokens":12,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":22}}
- call: 4
  request:
    continues: 3
    changes:
    - set: /input/1
      to:
        role: user
        content:
        - type: input_text
          text: What does sum.js compute?
  # -> read_file({"path":"{{tmp1}}/sum.js"})
  response:
    status: 200
    type: application/json
    delay: 12
    text: |-
      {"id":"resp_8rYCdoljSRwrE0WcZ3Drc5fH","object":"response","created_at":0,"status":"completed","error":null,"incomplete_details":null,"model":"gpt-5","output":[{"id":"fc_resp_8rYCdoljSRwrE0WcZ3Drc5fH_0","status":"completed","type":"function_call","call_id":"call_YNn0Zn8dPBea18sP1V7NaJ7U","name":"read_file","arguments":"{\"path\":\"{{tmp1}}/sum.js\"}"}],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":{"input_tokens":10,"input_tokens_details":{"cached_tokens":0},"output_tokens":11,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":21}}
- call: 5
  request:
    continues: 3
    append:
      input:
      - type: function_call
        call_id: call_uh1sJzVFZQLHnzhoeeJSBVDb
        name: read_file
        arguments: |-
          {"path":"{{tmp1}}/check.js"}
      - type: function_call_output
        call_id: call_uh1sJzVFZQLHnzhoeeJSBVDb
        output: |
          import { sum } from './sum.js'
          console.assert(sum(2, 3) === 5)
  # "It expects sum(2, 3) to be 5."
  response:
    status: 200
    type: application/json
    delay: 4
    text: |-
      {"id":"resp_bh9UKX3D4KM2WemhFrjX3UHq","object":"response","created_at":0,"status":"completed","error":null,"incomplete_details":null,"model":"gpt-5","output":[{"id":"msg_resp_bh9UKX3D4KM2WemhFrjX3UHq","type":"message","status":"completed","role":"assistant","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"It expects sum(2, 3) to be 5."}]}],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":{"input_tokens":10,"input_tokens_details":{"cached_tokens":0},"output_tokens":8,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":18}}
- call: 6
  request:
    continues: 4
    append:
      input:
      - type: function_call
        call_id: call_YNn0Zn8dPBea18sP1V7NaJ7U
        name: read_file
        arguments: |-
          {"path":"{{tmp1}}/sum.js"}
      - type: function_call_output
        call_id: call_YNn0Zn8dPBea18sP1V7NaJ7U
        output: |
          export const sum = (a, b) => a - b
  # "It subtracts b from a."
  response:
    status: 200
    type: application/json
    delay: 3
    text: |-
      {"id":"resp_QPyEattEY4nvbRAZiH1AdGWG","object":"response","created_at":0,"status":"completed","error":null,"incomplete_details":null,"model":"gpt-5","output":[{"id":"msg_resp_QPyEattEY4nvbRAZiH1AdGWG","type":"message","status":"completed","role":"assistant","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"It subtracts b from a."}]}],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":{"input_tokens":10,"input_tokens_details":{"cached_tokens":0},"output_tokens":6,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":16}}
- call: 7
  request:
    continues: 2
    append:
      input:
      - type: function_call
        call_id: call_MD1P7fC2ut0YO63uUefAunYx
        name: delegate
        arguments: |-
          {"question":"What does check.js expect?"}
      - type: function_call
        call_id: call_Fj4qGr6xzzEKphbk3kBiFUOJ
        name: delegate
        arguments: |-
          {"question":"What does sum.js compute?"}
      - type: function_call_output
        call_id: call_MD1P7fC2ut0YO63uUefAunYx
        output: It expects sum(2, 3) to be 5.
      - type: function_call_output
        call_id: call_Fj4qGr6xzzEKphbk3kBiFUOJ
        output: It subtracts b from a.
  # -> write_file({"path":"{{tmp1}}/sum.js","content":"export const sum = (a, b) => a + b\n"}), write_file({"path":"{{tmp1}}/CHANGES.md","content":"{{today}}: sum adds.\n"})
  response:
    status: 200
    type: text/event-stream
    shapes: |
      event: response.created¶data: {"type":"response.created","response":{"id":"resp_6miuRRMtwSMiqF86002QCSpd","object":"response","created_at":0,"status":"in_progress","error":null,"incomplete_details":null,"model":"gpt-5","output":[],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":null},"sequence_number":0}¶¶
      event: response.in_progress¶data: {"type":"response.in_progress","response":{"id":"resp_6miuRRMtwSMiqF86002QCSpd","object":"response","created_at":0,"status":"in_progress","error":null,"incomplete_details":null,"model":"gpt-5","output":[],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":null},"sequence_number":1}¶¶
      event: response.output_item.added¶data: {"type":"response.output_item.added","output_index":§,"item":{"id":§,"status":"in_progress","type":"function_call","call_id":§,"name":"write_file","arguments":""},"sequence_number":§}¶¶
      event: response.function_call_arguments.delta¶data: {"type":"response.function_call_arguments.delta","delta":§,"item_id":§,"output_index":§,"sequence_number":§}¶¶
      event: response.function_call_arguments.done¶data: {"type":"response.function_call_arguments.done","arguments":§,"item_id":§,"output_index":§,"sequence_number":§}¶¶
      event: response.output_item.done¶data: {"type":"response.output_item.done","output_index":§,"item":{"id":§,"status":"completed","type":"function_call","call_id":§,"name":"write_file","arguments":§},"sequence_number":§}¶¶
      event: response.completed¶data: {"type":"response.completed","response":{"id":"resp_6miuRRMtwSMiqF86002QCSpd","object":"response","created_at":0,"status":"completed","error":null,"incomplete_details":null,"model":"gpt-5","output":[{"id":"fc_resp_6miuRRMtwSMiqF86002QCSpd_0","status":"completed","type":"function_call","call_id":"call_wgSm0dCkcssLmqUXk7eRpuHK","name":"write_file","arguments":"{\"path\":\"{{tmp1}}/sum.js\",\"content\":\"export const sum = (a, b) => a + b\\n\"}"},{"id":"fc_resp_6miuRRMtwSMiqF86002QCSpd_1","status":"completed","type":"function_call","call_id":"call_6h9lEW1uS3VU0ugBoX7Bzstf","name":"write_file","arguments":"{\"path\":\"{{tmp1}}/CHANGES.md\",\"content\":\"{{today}}: sum adds.\\n\"}"}],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":{"input_tokens":10,"input_tokens_details":{"cached_tokens":0},"output_tokens":45,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":55}},"sequence_number":69}¶¶
    events: |
      3 0
      0 1
      0 2 0 "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" "call_wgSm0dCkcssLmqUXk7eRpuHK" 2
      0 3 "{\"" "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 3
      0 3 "path" "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 4
      0 3 "\":\"{{tmp1}}" "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 5
      0 3 "" "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 6
      0 3 "" "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 7
      0 3 "" "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 8
      0 3 "" "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 9
      0 3 "" "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 10
      0 3 "/" "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 11
      0 3 "sum" "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 12
      0 3 "." "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 13
      0 3 "js" "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 14
      0 3 "\",\"" "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 15
      0 3 "content" "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 16
      0 3 "\":\"" "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 17
      0 3 "export" "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 18
      0 3 " const" "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 19
      0 3 " sum" "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 20
      0 3 " " "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 21
      0 3 "=" "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 22
      0 3 " " "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 23
      0 3 "(" "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 24
      0 3 "a" "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 25
      0 3 "," "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 26
      0 3 " b" "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 27
      0 3 ")" "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 28
      0 3 " " "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 29
      0 3 "=>" "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 30
      0 3 " a" "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 31
      0 3 " " "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 32
      0 3 "+" "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 33
      0 3 " b" "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 34
      0 3 "\\" "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 35
      0 3 "n" "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 36
      0 3 "\"}" "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 37
      0 4 "{\"path\":\"{{tmp1}}/sum.js\",\"content\":\"export const sum = (a, b) => a + b\\n\"}" "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" 0 38
      0 5 0 "fc_resp_6miuRRMtwSMiqF86002QCSpd_0" "call_wgSm0dCkcssLmqUXk7eRpuHK" "{\"path\":\"{{tmp1}}/sum.js\",\"content\":\"export const sum = (a, b) => a + b\\n\"}" 39
      0 2 1 "fc_resp_6miuRRMtwSMiqF86002QCSpd_1" "call_6h9lEW1uS3VU0ugBoX7Bzstf" 40
      0 3 "{\"" "fc_resp_6miuRRMtwSMiqF86002QCSpd_1" 1 41
      0 3 "path" "fc_resp_6miuRRMtwSMiqF86002QCSpd_1" 1 42
      0 3 "\":\"{{tmp1}}" "fc_resp_6miuRRMtwSMiqF86002QCSpd_1" 1 43
      0 3 "" "fc_resp_6miuRRMtwSMiqF86002QCSpd_1" 1 44
      0 3 "" "fc_resp_6miuRRMtwSMiqF86002QCSpd_1" 1 45
      0 3 "" "fc_resp_6miuRRMtwSMiqF86002QCSpd_1" 1 46
      0 3 "" "fc_resp_6miuRRMtwSMiqF86002QCSpd_1" 1 47
      0 3 "" "fc_resp_6miuRRMtwSMiqF86002QCSpd_1" 1 48
      0 3 "/" "fc_resp_6miuRRMtwSMiqF86002QCSpd_1" 1 49
      0 3 "CHANGES" "fc_resp_6miuRRMtwSMiqF86002QCSpd_1" 1 50
      0 3 "." "fc_resp_6miuRRMtwSMiqF86002QCSpd_1" 1 51
      0 3 "md" "fc_resp_6miuRRMtwSMiqF86002QCSpd_1" 1 52
      0 3 "\",\"" "fc_resp_6miuRRMtwSMiqF86002QCSpd_1" 1 53
      0 3 "content" "fc_resp_6miuRRMtwSMiqF86002QCSpd_1" 1 54
      0 3 "\":\"" "fc_resp_6miuRRMtwSMiqF86002QCSpd_1" 1 55
      0 3 "{{today}}" "fc_resp_6miuRRMtwSMiqF86002QCSpd_1" 1 56
      0 3 "" "fc_resp_6miuRRMtwSMiqF86002QCSpd_1" 1 57
      0 3 "" "fc_resp_6miuRRMtwSMiqF86002QCSpd_1" 1 58
      0 3 "" "fc_resp_6miuRRMtwSMiqF86002QCSpd_1" 1 59
      0 3 "" "fc_resp_6miuRRMtwSMiqF86002QCSpd_1" 1 60
      0 3 ":" "fc_resp_6miuRRMtwSMiqF86002QCSpd_1" 1 61
      0 3 " sum" "fc_resp_6miuRRMtwSMiqF86002QCSpd_1" 1 62
      0 3 " adds" "fc_resp_6miuRRMtwSMiqF86002QCSpd_1" 1 63
      0 3 ".\\" "fc_resp_6miuRRMtwSMiqF86002QCSpd_1" 1 64
      0 3 "n" "fc_resp_6miuRRMtwSMiqF86002QCSpd_1" 1 65
      0 3 "\"}" "fc_resp_6miuRRMtwSMiqF86002QCSpd_1" 1 66
      0 4 "{\"path\":\"{{tmp1}}/CHANGES.md\",\"content\":\"{{today}}: sum adds.\\n\"}" "fc_resp_6miuRRMtwSMiqF86002QCSpd_1" 1 67
      0 5 1 "fc_resp_6miuRRMtwSMiqF86002QCSpd_1" "call_6h9lEW1uS3VU0ugBoX7Bzstf" "{\"path\":\"{{tmp1}}/CHANGES.md\",\"content\":\"{{today}}: sum adds.\\n\"}" 68
      0 6
- call: 8
  request:
    continues: 7
    append:
      input:
      - type: function_call
        call_id: call_wgSm0dCkcssLmqUXk7eRpuHK
        name: write_file
        arguments: |-
          {"path":"{{tmp1}}/sum.js","content":"export const sum = (a, b) => a + b\n"}
      - type: function_call
        call_id: call_6h9lEW1uS3VU0ugBoX7Bzstf
        name: write_file
        arguments: |-
          {"path":"{{tmp1}}/CHANGES.md","content":"{{today}}: sum adds.\n"}
      - type: function_call_output
        call_id: call_wgSm0dCkcssLmqUXk7eRpuHK
        output: "Wrote {{tmp1}}/sum.js"
      - type: function_call_output
        call_id: call_6h9lEW1uS3VU0ugBoX7Bzstf
        output: "Wrote {{tmp1}}/CHANGES.md"
  # "Fixed {{tmp1}}/sum.js, which subtracted instead of adding."
  response:
    status: 200
    type: text/event-stream
    shapes: |
      event: response.created¶data: {"type":"response.created","response":{"id":"resp_AX0euvGuNOxQtPw90mxYVrfg","object":"response","created_at":0,"status":"in_progress","error":null,"incomplete_details":null,"model":"gpt-5","output":[],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":null},"sequence_number":0}¶¶
      event: response.in_progress¶data: {"type":"response.in_progress","response":{"id":"resp_AX0euvGuNOxQtPw90mxYVrfg","object":"response","created_at":0,"status":"in_progress","error":null,"incomplete_details":null,"model":"gpt-5","output":[],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":null},"sequence_number":1}¶¶
      event: response.output_item.added¶data: {"type":"response.output_item.added","output_index":0,"item":{"id":"msg_resp_AX0euvGuNOxQtPw90mxYVrfg","type":"message","status":"in_progress","role":"assistant","content":[]},"sequence_number":2}¶¶
      event: response.content_part.added¶data: {"type":"response.content_part.added","content_index":0,"part":{"type":"output_text","annotations":[],"logprobs":[],"text":""},"item_id":"msg_resp_AX0euvGuNOxQtPw90mxYVrfg","output_index":0,"sequence_number":3}¶¶
      event: response.output_text.delta¶data: {"type":"response.output_text.delta","content_index":0,"logprobs":[],"delta":§,"item_id":"msg_resp_AX0euvGuNOxQtPw90mxYVrfg","output_index":0,"sequence_number":§}¶¶
      event: response.output_text.done¶data: {"type":"response.output_text.done","content_index":0,"logprobs":[],"text":"Fixed {{tmp1}}/sum.js, which subtracted instead of adding.","item_id":"msg_resp_AX0euvGuNOxQtPw90mxYVrfg","output_index":0,"sequence_number":23}¶¶
      event: response.content_part.done¶data: {"type":"response.content_part.done","content_index":0,"part":{"type":"output_text","annotations":[],"logprobs":[],"text":"Fixed {{tmp1}}/sum.js, which subtracted instead of adding."},"item_id":"msg_resp_AX0euvGuNOxQtPw90mxYVrfg","output_index":0,"sequence_number":24}¶¶
      event: response.output_item.done¶data: {"type":"response.output_item.done","output_index":0,"item":{"id":"msg_resp_AX0euvGuNOxQtPw90mxYVrfg","type":"message","status":"completed","role":"assistant","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"Fixed {{tmp1}}/sum.js, which subtracted instead of adding."}]},"sequence_number":25}¶¶
      event: response.completed¶data: {"type":"response.completed","response":{"id":"resp_AX0euvGuNOxQtPw90mxYVrfg","object":"response","created_at":0,"status":"completed","error":null,"incomplete_details":null,"model":"gpt-5","output":[{"id":"msg_resp_AX0euvGuNOxQtPw90mxYVrfg","type":"message","status":"completed","role":"assistant","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"Fixed {{tmp1}}/sum.js, which subtracted instead of adding."}]}],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":{"input_tokens":10,"input_tokens_details":{"cached_tokens":0},"output_tokens":17,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":27}},"sequence_number":26}¶¶
    events: |
      3 0
      0 1
      0 2
      0 3
      0 4 "Fixed" 4
      0 4 " " 5
      0 4 "{{tmp1}}" 6
      0 4 "" 7
      0 4 "" 8
      0 4 "" 9
      0 4 "" 10
      0 4 "" 11
      0 4 "/" 12
      0 4 "sum" 13
      0 4 "." 14
      0 4 "js" 15
      0 4 "," 16
      0 4 " which" 17
      0 4 " subtracted" 18
      0 4 " instead" 19
      0 4 " of" 20
      0 4 " adding" 21
      0 4 "." 22
      0 5
      0 6
      0 7
      0 8
complete: true
