respool: 1
variables:
  tmp1: "16:e9a08d2b"
exchanges:
- call: 1
  request:
    url: http://127.0.0.1:33113/v1/chat/completions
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
    shapes: |
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"role":"assistant","content":"","refusal":null},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"content":§},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"id":"call_kzMFYe89ftsJQAY41pu7hUo8","type":"function","function":{"name":"read_file","arguments":""}}]},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"function":{"arguments":§}}]},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{},"logprobs":null,"finish_reason":"tool_calls"}],"usage":null}¶¶
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[],"usage":{"prompt_tokens":10,"completion_tokens":17,"total_tokens":27,"prompt_tokens_details":{"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}¶¶
      data: [DONE]¶¶
    events: |
      26 0
      4 1 "I"
      6 1 " will"
      5 1 " read"
      5 1 " the"
      5 1 " list"
      6 1 "."
      5 2
      5 3 "{\""
      6 3 "path"
      5 3 "\":\"{{tmp1}}"
      5 3 ""
      5 3 ""
      5 3 ""
      5 3 "/"
      6 3 "todo"
      5 3 "."
      5 3 "txt"
      5 3 "\"}"
      5 4
      6 5
      6 6
- call: 2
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
    shapes: |
      data: {"id":"chatcmpl-eRqPZhfU6ilAHtDuZHNuDexz","object":"chat.completion.chunk","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"role":"assistant","content":"","refusal":null},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-eRqPZhfU6ilAHtDuZHNuDexz","object":"chat.completion.chunk","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"content":§},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-eRqPZhfU6ilAHtDuZHNuDexz","object":"chat.completion.chunk","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{},"logprobs":null,"finish_reason":"stop"}],"usage":null}¶¶
      data: {"id":"chatcmpl-eRqPZhfU6ilAHtDuZHNuDexz","object":"chat.completion.chunk","created":1767225600,"model":"gpt-5","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[],"usage":{"prompt_tokens":10,"completion_tokens":14,"total_tokens":24,"prompt_tokens_details":{"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}¶¶
      data: [DONE]¶¶
    events: |
      14 0
      5 1 "Two"
      5 1 " things"
      5 1 ":"
      5 1 " water"
      6 1 " the"
      5 1 " plants"
      5 1 ","
      5 1 " and"
      5 1 " renew"
      6 1 " the"
      5 1 " passport"
      5 1 "."
      5 2
      4 3
      6 4
complete: true
