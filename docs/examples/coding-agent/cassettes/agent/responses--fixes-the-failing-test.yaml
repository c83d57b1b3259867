respool: 2
test:
- agent.test.ts
- responses
- fixes the failing test
variables:
  tmp1: "16:a02a7beb"
  today: "20270104"
entries:
- call: 1
  at: 129
  request:
    url: http://127.0.0.1:38039/v1/responses
    headers: {}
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
    events: |
      id = "resp_Hth9FRk16OrYwsmeN8zK8jUN"
      id2 = "msg_resp_Hth9FRk16OrYwsmeN8zK8jUN"
      text = "I will look around first."
      id3 = "fc_resp_Hth9FRk16OrYwsmeN8zK8jUN_0"
      call_id = "call_qNV87DbBkIe7TjM1BGt7qg02"
      name = "list_files"
      delta = "{}"
      29 created-a2af
      0 in_progress-df2d 1
      0 output_item.added-9ac7 2
      0 content_part.added-53cd 3
      output_text.delta-66dd:
      0 "I" 4
      0 " will" 5
      0 " look" 6
      0 " around" 7
      0 " first" 8
      0 "." 9
      0 output_text.done-bf4d 10
      0 content_part.done-28ab 11
      0 output_item.done-143a 12
      0 output_item.added-32c1 13
      0 function_call_arguments.delta-036d 14
      0 function_call_arguments.done-2630 15
      0 output_item.done-2c56 16
      0 completed-6c27 10 10 20 17
    checksum: crc-7a959192
- call: 2
  at: 284
  request:
    continues: 1
    append:
      input:
      - role: assistant
        content: I will look around first.
      - type: function_call
        call_id: call_qNV87DbBkIe7TjM1BGt7qg02
        name: list_files
        arguments: "{}"
      - type: function_call_output
        call_id: call_qNV87DbBkIe7TjM1BGt7qg02
        output: |-
          check.js
          sum.js
  # -> delegate({"question":"What does check.js expect?"}), delegate({"question":"What does sum.js compute?"})
  response:
    status: 200
    type: text/event-stream
    events: |
      id = "resp_1TclDHLAiVcDM3AIuxM0mu0g"
      name = "delegate"
      37 created-a2af
      0 in_progress-df2d 1
      0 output_item.added-40ff 0 "fc_resp_1TclDHLAiVcDM3AIuxM0mu0g_0" "call_R6aI1pcaNxw11RJAjY30spsO" 2
      function_call_arguments.delta-45b9:
      0 "{\"" "fc_resp_1TclDHLAiVcDM3AIuxM0mu0g_0" 0 3
      0 "question" "fc_resp_1TclDHLAiVcDM3AIuxM0mu0g_0" 0 4
      0 "\":\"" "fc_resp_1TclDHLAiVcDM3AIuxM0mu0g_0" 0 5
      0 "What" "fc_resp_1TclDHLAiVcDM3AIuxM0mu0g_0" 0 6
      0 " does" "fc_resp_1TclDHLAiVcDM3AIuxM0mu0g_0" 0 7
      0 " check" "fc_resp_1TclDHLAiVcDM3AIuxM0mu0g_0" 0 8
      0 "." "fc_resp_1TclDHLAiVcDM3AIuxM0mu0g_0" 0 9
      0 "js" "fc_resp_1TclDHLAiVcDM3AIuxM0mu0g_0" 0 10
      0 " expect" "fc_resp_1TclDHLAiVcDM3AIuxM0mu0g_0" 0 11
      0 "?\"}" "fc_resp_1TclDHLAiVcDM3AIuxM0mu0g_0" 0 12
      0 function_call_arguments.done-aaea "{\"question\":\"What does check.js expect?\"}" "fc_resp_1TclDHLAiVcDM3AIuxM0mu0g_0" 0 13
      0 output_item.done-6fd1 0 "fc_resp_1TclDHLAiVcDM3AIuxM0mu0g_0" "call_R6aI1pcaNxw11RJAjY30spsO" "{\"question\":\"What does check.js expect?\"}" 14
      0 output_item.added-40ff 1 "fc_resp_1TclDHLAiVcDM3AIuxM0mu0g_1" "call_id01CZmijfWZgtUZDyBxIEi5" 15
      function_call_arguments.delta-45b9:
      0 "{\"" "fc_resp_1TclDHLAiVcDM3AIuxM0mu0g_1" 1 16
      0 "question" "fc_resp_1TclDHLAiVcDM3AIuxM0mu0g_1" 1 17
      0 "\":\"" "fc_resp_1TclDHLAiVcDM3AIuxM0mu0g_1" 1 18
      0 "What" "fc_resp_1TclDHLAiVcDM3AIuxM0mu0g_1" 1 19
      0 " does" "fc_resp_1TclDHLAiVcDM3AIuxM0mu0g_1" 1 20
      0 " sum" "fc_resp_1TclDHLAiVcDM3AIuxM0mu0g_1" 1 21
      0 "." "fc_resp_1TclDHLAiVcDM3AIuxM0mu0g_1" 1 22
      0 "js" "fc_resp_1TclDHLAiVcDM3AIuxM0mu0g_1" 1 23
      0 " compute" "fc_resp_1TclDHLAiVcDM3AIuxM0mu0g_1" 1 24
      0 "?\"}" "fc_resp_1TclDHLAiVcDM3AIuxM0mu0g_1" 1 25
      0 function_call_arguments.done-aaea "{\"question\":\"What does sum.js compute?\"}" "fc_resp_1TclDHLAiVcDM3AIuxM0mu0g_1" 1 26
      0 output_item.done-6fd1 1 "fc_resp_1TclDHLAiVcDM3AIuxM0mu0g_1" "call_id01CZmijfWZgtUZDyBxIEi5" "{\"question\":\"What does sum.js compute?\"}" 27
      0 completed-bb13 "fc_resp_1TclDHLAiVcDM3AIuxM0mu0g_0" "call_R6aI1pcaNxw11RJAjY30spsO" "{\"question\":\"What does check.js expect?\"}" "fc_resp_1TclDHLAiVcDM3AIuxM0mu0g_1" "call_id01CZmijfWZgtUZDyBxIEi5" "{\"question\":\"What does sum.js compute?\"}" 10 25 35 28
    checksum: crc-fc9452f2
- call: 3
  at: 371
  waits: |
    event 1 after call 4 began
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
    delay: 23
    text: |-
      {"id":"resp_Rbm0Ii6lFzUlqlpNfeqGl8g1","object":"response","created_at":0,"status":"completed","error":null,"incomplete_details":null,"model":"gpt-5","output":[{"id":"fc_resp_Rbm0Ii6lFzUlqlpNfeqGl8g1_0","status":"completed","type":"function_call","call_id":"call_nmLDWZvXLMpVJXIVQ76RdekE","name":"read_file","arguments":"{\"path\":\"{{tmp1}}/check.js\"}"}],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":{"input_tokens":10,"input_tokens_details":{"cached_tokens":0},"output_tokens":12,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":22}}
- call: 4
  at: 372
  waits: |
    event 1 after call 3 ended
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
    delay: 59
    text: |-
      {"id":"resp_NqNLUffqZASfFJLu1ctwx1rs","object":"response","created_at":0,"status":"completed","error":null,"incomplete_details":null,"model":"gpt-5","output":[{"id":"fc_resp_NqNLUffqZASfFJLu1ctwx1rs_0","status":"completed","type":"function_call","call_id":"call_iVlg4t6maieOCWNsulS7HOzQ","name":"read_file","arguments":"{\"path\":\"{{tmp1}}/sum.js\"}"}],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":{"input_tokens":10,"input_tokens_details":{"cached_tokens":0},"output_tokens":11,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":21}}
- call: 5
  at: 438
  waits: |
    event 1 after call 6 began
  request:
    continues: 3
    append:
      input:
      - type: function_call
        call_id: call_nmLDWZvXLMpVJXIVQ76RdekE
        name: read_file
        arguments: |-
          {"path":"{{tmp1}}/check.js"}
      - type: function_call_output
        call_id: call_nmLDWZvXLMpVJXIVQ76RdekE
        output: |
          import { sum } from './sum.js'
          console.assert(sum(2, 3) === 5)
  # "It expects sum(2, 3) to be 5."
  response:
    status: 200
    type: application/json
    delay: 30
    text: |-
      {"id":"resp_87p5edj18nsTAaOFoVWpynRY","object":"response","created_at":0,"status":"completed","error":null,"incomplete_details":null,"model":"gpt-5","output":[{"id":"msg_resp_87p5edj18nsTAaOFoVWpynRY","type":"message","status":"completed","role":"assistant","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"It expects sum(2, 3) to be 5."}]}],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":{"input_tokens":10,"input_tokens_details":{"cached_tokens":0},"output_tokens":8,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":18}}
- call: 6
  at: 448
  waits: |
    event 1 after call 5 ended
  request:
    continues: 4
    append:
      input:
      - type: function_call
        call_id: call_iVlg4t6maieOCWNsulS7HOzQ
        name: read_file
        arguments: |-
          {"path":"{{tmp1}}/sum.js"}
      - type: function_call_output
        call_id: call_iVlg4t6maieOCWNsulS7HOzQ
        output: |
          export const sum = (a, b) => a - b
  # "It subtracts b from a."
  response:
    status: 200
    type: application/json
    delay: 23
    text: |-
      {"id":"resp_oV04Y10TuokhZY1CnQLNEAUF","object":"response","created_at":0,"status":"completed","error":null,"incomplete_details":null,"model":"gpt-5","output":[{"id":"msg_resp_oV04Y10TuokhZY1CnQLNEAUF","type":"message","status":"completed","role":"assistant","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":"It subtracts b from a."}]}],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":{"input_tokens":10,"input_tokens_details":{"cached_tokens":0},"output_tokens":6,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":16}}
- call: 7
  at: 482
  request:
    continues: 2
    append:
      input:
      - type: function_call
        call_id: call_R6aI1pcaNxw11RJAjY30spsO
        name: delegate
        arguments: |-
          {"question":"What does check.js expect?"}
      - type: function_call
        call_id: call_id01CZmijfWZgtUZDyBxIEi5
        name: delegate
        arguments: |-
          {"question":"What does sum.js compute?"}
      - type: function_call_output
        call_id: call_R6aI1pcaNxw11RJAjY30spsO
        output: It expects sum(2, 3) to be 5.
      - type: function_call_output
        call_id: call_id01CZmijfWZgtUZDyBxIEi5
        output: It subtracts b from a.
  # -> write_file({"path":"{{tmp1}}/sum.js","content":"export const sum = (a, b) => a + b\n"}), write_file({"path":"{{tmp1}}/CHANGES.md","content":"{{today}}: sum adds.\n"})
  response:
    status: 200
    type: text/event-stream
    events: |
      id = "resp_nbJQN5wj2BfURtjei3eisMBr"
      name = "write_file"
      16 created-a2af
      0 in_progress-df2d 1
      0 output_item.added-40ff 0 "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" "call_xja0J58l2xmZx2YXfD0kRvhp" 2
      function_call_arguments.delta-45b9:
      0 "{\"" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 3
      0 "path" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 4
      0 "\":\"{{tmp1}}" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 5
      0 "" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 6
      0 "" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 7
      0 "" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 8
      0 "" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 9
      0 "" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 10
      0 "/" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 11
      0 "sum" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 12
      0 "." "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 13
      0 "js" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 14
      0 "\",\"" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 15
      0 "content" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 16
      0 "\":\"" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 17
      0 "export" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 18
      0 " const" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 19
      0 " sum" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 20
      0 " " "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 21
      0 "=" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 22
      0 " " "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 23
      0 "(" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 24
      0 "a" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 25
      0 "," "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 26
      0 " b" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 27
      0 ")" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 28
      0 " " "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 29
      0 "=>" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 30
      0 " a" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 31
      0 " " "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 32
      0 "+" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 33
      0 " b" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 34
      0 "\\" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 35
      0 "n" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 36
      0 "\"}" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 37
      0 function_call_arguments.done-aaea "{\"path\":\"{{tmp1}}/sum.js\",\"content\":\"export const sum = (a, b) => a + b\\n\"}" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" 0 38
      0 output_item.done-6fd1 0 "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" "call_xja0J58l2xmZx2YXfD0kRvhp" "{\"path\":\"{{tmp1}}/sum.js\",\"content\":\"export const sum = (a, b) => a + b\\n\"}" 39
      0 output_item.added-40ff 1 "fc_resp_nbJQN5wj2BfURtjei3eisMBr_1" "call_aZjXl6HFbhKjL9lN6ZsyGMkj" 40
      function_call_arguments.delta-45b9:
      0 "{\"" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_1" 1 41
      0 "path" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_1" 1 42
      0 "\":\"{{tmp1}}" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_1" 1 43
      0 "" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_1" 1 44
      0 "" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_1" 1 45
      0 "" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_1" 1 46
      0 "" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_1" 1 47
      0 "" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_1" 1 48
      0 "/" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_1" 1 49
      0 "CHANGES" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_1" 1 50
      0 "." "fc_resp_nbJQN5wj2BfURtjei3eisMBr_1" 1 51
      0 "md" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_1" 1 52
      0 "\",\"" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_1" 1 53
      0 "content" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_1" 1 54
      0 "\":\"" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_1" 1 55
      0 "{{today}}" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_1" 1 56
      0 "" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_1" 1 57
      0 "" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_1" 1 58
      0 "" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_1" 1 59
      0 "" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_1" 1 60
      0 ":" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_1" 1 61
      0 " sum" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_1" 1 62
      0 " adds" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_1" 1 63
      0 ".\\" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_1" 1 64
      0 "n" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_1" 1 65
      0 "\"}" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_1" 1 66
      0 function_call_arguments.done-aaea "{\"path\":\"{{tmp1}}/CHANGES.md\",\"content\":\"{{today}}: sum adds.\\n\"}" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_1" 1 67
      0 output_item.done-6fd1 1 "fc_resp_nbJQN5wj2BfURtjei3eisMBr_1" "call_aZjXl6HFbhKjL9lN6ZsyGMkj" "{\"path\":\"{{tmp1}}/CHANGES.md\",\"content\":\"{{today}}: sum adds.\\n\"}" 68
      0 completed-bb13 "fc_resp_nbJQN5wj2BfURtjei3eisMBr_0" "call_xja0J58l2xmZx2YXfD0kRvhp" "{\"path\":\"{{tmp1}}/sum.js\",\"content\":\"export const sum = (a, b) => a + b\\n\"}" "fc_resp_nbJQN5wj2BfURtjei3eisMBr_1" "call_aZjXl6HFbhKjL9lN6ZsyGMkj" "{\"path\":\"{{tmp1}}/CHANGES.md\",\"content\":\"{{today}}: sum adds.\\n\"}" 10 45 55 69
    checksum: crc-743d022c
- call: 8
  at: 542
  request:
    continues: 7
    append:
      input:
      - type: function_call
        call_id: call_xja0J58l2xmZx2YXfD0kRvhp
        name: write_file
        arguments: |-
          {"path":"{{tmp1}}/sum.js","content":"export const sum = (a, b) => a + b\n"}
      - type: function_call
        call_id: call_aZjXl6HFbhKjL9lN6ZsyGMkj
        name: write_file
        arguments: |-
          {"path":"{{tmp1}}/CHANGES.md","content":"{{today}}: sum adds.\n"}
      - type: function_call_output
        call_id: call_xja0J58l2xmZx2YXfD0kRvhp
        output: "Wrote {{tmp1}}/sum.js"
      - type: function_call_output
        call_id: call_aZjXl6HFbhKjL9lN6ZsyGMkj
        output: "Wrote {{tmp1}}/CHANGES.md"
  # "Fixed {{tmp1}}/sum.js, which subtracted instead of adding."
  response:
    status: 200
    type: text/event-stream
    events: |
      id = "resp_xPsbZjyBHo3iG5rOGlzD1B2v"
      id2 = "msg_resp_xPsbZjyBHo3iG5rOGlzD1B2v"
      text = "Fixed {{tmp1}}/sum.js, which subtracted instead of adding."
      25 created-a2af
      0 in_progress-df2d 1
      0 output_item.added-9ac7 2
      0 content_part.added-53cd 3
      output_text.delta-66dd:
      0 "Fixed" 4
      0 " " 5
      0 "{{tmp1}}" 6
      0 "" 7
      0 "" 8
      0 "" 9
      0 "" 10
      0 "" 11
      0 "/" 12
      0 "sum" 13
      0 "." 14
      0 "js" 15
      0 "," 16
      0 " which" 17
      0 " subtracted" 18
      0 " instead" 19
      0 " of" 20
      0 " adding" 21
      0 "." 22
      0 output_text.done-bf4d 23
      0 content_part.done-28ab 24
      0 output_item.done-143a 25
      0 completed-c183 10 17 27 26
    checksum: crc-8066db59
shapes: |
  completed-6c27 event: response.completed¶data: {"type":"response.completed","response":{"id":¤$id;,"object":"response","created_at":0,"status":"completed","error":null,"incomplete_details":null,"model":"gpt-5","output":[{"id":¤$id2;,"type":"message","status":"completed","role":"assistant","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":¤$text;}]},{"id":¤$id3;,"status":"completed","type":"function_call","call_id":¤$call_id;,"name":¤$name;,"arguments":¤$delta;}],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":{"input_tokens":§,"input_tokens_details":{"cached_tokens":0},"output_tokens":§,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":§}},"sequence_number":§}¶¶
  completed-bb13 event: response.completed¶data: {"type":"response.completed","response":{"id":¤$id;,"object":"response","created_at":0,"status":"completed","error":null,"incomplete_details":null,"model":"gpt-5","output":[{"id":§,"status":"completed","type":"function_call","call_id":§,"name":¤$name;,"arguments":§},{"id":§,"status":"completed","type":"function_call","call_id":§,"name":¤$name;,"arguments":§}],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":{"input_tokens":§,"input_tokens_details":{"cached_tokens":0},"output_tokens":§,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":§}},"sequence_number":§}¶¶
  completed-c183 event: response.completed¶data: {"type":"response.completed","response":{"id":¤$id;,"object":"response","created_at":0,"status":"completed","error":null,"incomplete_details":null,"model":"gpt-5","output":[{"id":¤$id2;,"type":"message","status":"completed","role":"assistant","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":¤$text;}]}],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":{"input_tokens":§,"input_tokens_details":{"cached_tokens":0},"output_tokens":§,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":§}},"sequence_number":§}¶¶
  content_part.added-53cd event: response.content_part.added¶data: {"type":"response.content_part.added","content_index":0,"part":{"type":"output_text","annotations":[],"logprobs":[],"text":""},"item_id":¤$id2;,"output_index":0,"sequence_number":§}¶¶
  content_part.done-28ab event: response.content_part.done¶data: {"type":"response.content_part.done","content_index":0,"part":{"type":"output_text","annotations":[],"logprobs":[],"text":¤$text;},"item_id":¤$id2;,"output_index":0,"sequence_number":§}¶¶
  created-a2af event: response.created¶data: {"type":"response.created","response":{"id":¤$id;,"object":"response","created_at":0,"status":"in_progress","error":null,"incomplete_details":null,"model":"gpt-5","output":[],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":null},"sequence_number":0}¶¶
  function_call_arguments.delta-036d event: response.function_call_arguments.delta¶data: {"type":"response.function_call_arguments.delta","delta":¤$delta;,"item_id":¤$id3;,"output_index":1,"sequence_number":§}¶¶
  function_call_arguments.delta-45b9 event: response.function_call_arguments.delta¶data: {"type":"response.function_call_arguments.delta","delta":§,"item_id":§,"output_index":§,"sequence_number":§}¶¶
  function_call_arguments.done-2630 event: response.function_call_arguments.done¶data: {"type":"response.function_call_arguments.done","arguments":¤$delta;,"item_id":¤$id3;,"output_index":1,"sequence_number":§}¶¶
  function_call_arguments.done-aaea event: response.function_call_arguments.done¶data: {"type":"response.function_call_arguments.done","arguments":§,"item_id":§,"output_index":§,"sequence_number":§}¶¶
  in_progress-df2d event: response.in_progress¶data: {"type":"response.in_progress","response":{"id":¤$id;,"object":"response","created_at":0,"status":"in_progress","error":null,"incomplete_details":null,"model":"gpt-5","output":[],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":null},"sequence_number":§}¶¶
  output_item.added-32c1 event: response.output_item.added¶data: {"type":"response.output_item.added","output_index":1,"item":{"id":¤$id3;,"status":"in_progress","type":"function_call","call_id":¤$call_id;,"name":¤$name;,"arguments":""},"sequence_number":§}¶¶
  output_item.added-40ff event: response.output_item.added¶data: {"type":"response.output_item.added","output_index":§,"item":{"id":§,"status":"in_progress","type":"function_call","call_id":§,"name":¤$name;,"arguments":""},"sequence_number":§}¶¶
  output_item.added-9ac7 event: response.output_item.added¶data: {"type":"response.output_item.added","output_index":0,"item":{"id":¤$id2;,"type":"message","status":"in_progress","role":"assistant","content":[]},"sequence_number":§}¶¶
  output_item.done-143a event: response.output_item.done¶data: {"type":"response.output_item.done","output_index":0,"item":{"id":¤$id2;,"type":"message","status":"completed","role":"assistant","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":¤$text;}]},"sequence_number":§}¶¶
  output_item.done-2c56 event: response.output_item.done¶data: {"type":"response.output_item.done","output_index":1,"item":{"id":¤$id3;,"status":"completed","type":"function_call","call_id":¤$call_id;,"name":¤$name;,"arguments":¤$delta;},"sequence_number":§}¶¶
  output_item.done-6fd1 event: response.output_item.done¶data: {"type":"response.output_item.done","output_index":§,"item":{"id":§,"status":"completed","type":"function_call","call_id":§,"name":¤$name;,"arguments":§},"sequence_number":§}¶¶
  output_text.delta-66dd event: response.output_text.delta¶data: {"type":"response.output_text.delta","content_index":0,"logprobs":[],"delta":§,"item_id":¤$id2;,"output_index":0,"sequence_number":§}¶¶
  output_text.done-bf4d event: response.output_text.done¶data: {"type":"response.output_text.done","content_index":0,"logprobs":[],"text":¤$text;,"item_id":¤$id2;,"output_index":0,"sequence_number":§}¶¶
complete: true
