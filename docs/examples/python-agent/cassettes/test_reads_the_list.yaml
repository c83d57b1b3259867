respool: 2
variables:
  tmp1: "16:63199434"
entries:
- call: 1
  at: 669
  request:
    url: http://127.0.0.1:35377/v1/chat/completions
    headers: {}
    body:
      model: gpt-5
      messages:
      - role: system
        content: "You answer questions about the files in {{tmp1}}. Be brief."
      - role: user
        content: What is on my list?
      tools:
      - type: function
        function: {"name":"read_file","description":"Read a text file.","parameters":{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}}
      stream: true
  # "I will read the list." -> read_file({"path":"{{tmp1}}/todo.txt"})
  response:
    status: 200
    type: text/event-stream
    events: |
      id = "chatcmpl-etipscywkymKFBxbddnhHp1w"
      created = 1767225600
      109 assistant-c2f1
      content-0de1:
      5 "I"
      0 " will"
      2 " read"
      5 " the"
      8 " list"
      6 "."
      8 id-5e0c "call_kzMFYe89ftsJQAY41pu7hUo8" "read_file"
      arguments-7f85:
      6 "{\""
      7 "path"
      3 "\":\"{{tmp1}}"
      5 ""
      5 ""
      8 ""
      4 "/"
      6 "todo"
      9 "."
      7 "txt"
      5 "\"}"
      6 tool_calls-0aad
      6 prompt_tokens-0537 10 17 27
      12 DONE-dd66
- call: 2
  at: 925
  request:
    continues: 1
    append:
      messages:
      - role: assistant
        content: I will read the list.
        tool_calls: [{"id":"call_kzMFYe89ftsJQAY41pu7hUo8","type":"function","function":{"name":"read_file","arguments":"{\"path\":\"{{tmp1}}/todo.txt\"}"}}]
      - role: tool
        tool_call_id: call_kzMFYe89ftsJQAY41pu7hUo8
        content: |
          Water the plants.
          Renew the passport.
  # "Two things: water the plants, and renew the passport."
  response:
    status: 200
    type: text/event-stream
    events: |
      id = "chatcmpl-eRqPZhfU6ilAHtDuZHNuDexz"
      created = 1767225600
      27 assistant-c2f1
      content-0de1:
      0 "Two"
      8 " things"
      11 ":"
      6 " water"
      5 " the"
      5 " plants"
      6 ","
      10 " and"
      6 " renew"
      9 " the"
      9 " passport"
      15 "."
      0 stop-3973
      3 prompt_tokens-0537 10 14 24
      9 DONE-dd66
shapes: |
  DONE-dd66 data: [DONE]¶¶
  arguments-7f85 data: {"id":¤$id;,"object":"chat.completion.chunk","created":¤$created;,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"function":{"arguments":§}}]},"logprobs":null,"finish_reason":null}]}¶¶
  assistant-c2f1 data: {"id":¤$id;,"object":"chat.completion.chunk","created":¤$created;,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"role":"assistant","content":"","refusal":null},"logprobs":null,"finish_reason":null}]}¶¶
  content-0de1 data: {"id":¤$id;,"object":"chat.completion.chunk","created":¤$created;,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"content":§},"logprobs":null,"finish_reason":null}]}¶¶
  id-5e0c data: {"id":¤$id;,"object":"chat.completion.chunk","created":¤$created;,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"id":§,"type":"function","function":{"name":§,"arguments":""}}]},"logprobs":null,"finish_reason":null}]}¶¶
  prompt_tokens-0537 data: {"id":¤$id;,"object":"chat.completion.chunk","created":¤$created;,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[],"usage":{"prompt_tokens":§,"completion_tokens":§,"total_tokens":§,"prompt_tokens_details":{"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}¶¶
  stop-3973 data: {"id":¤$id;,"object":"chat.completion.chunk","created":¤$created;,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{},"logprobs":null,"finish_reason":"stop"}]}¶¶
  tool_calls-0aad data: {"id":¤$id;,"object":"chat.completion.chunk","created":¤$created;,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{},"logprobs":null,"finish_reason":"tool_calls"}]}¶¶
complete: true
