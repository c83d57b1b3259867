respool: 1
test:
- agent.spec.ts
- own report
variables:
  tmp1: "47:066af566"
exchanges:
- call: 1
  request:
    url: http://127.0.0.1:34489/v1/chat/completions
    body:
      model: m
      messages:
      - role: user
        content: "Inspect {{tmp1}}"
      tools:
      - type: function
        function: {"name":"inspect","description":"Counts lines","parameters":{"type":"object","properties":{"path":{"type":"string"}}}}
      stream: true
      stream_options:
        include_usage: true
  # -> inspect({"path":"{{tmp1}}/0.txt"})
  response:
    status: 200
    type: text/event-stream
    shapes: |
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"role":"assistant","content":"","refusal":null},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"id":"call_kzMFYe89ftsJQAY41pu7hUo8","type":"function","function":{"name":"inspect","arguments":""}}]},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"function":{"arguments":§}}]},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{},"logprobs":null,"finish_reason":"tool_calls"}],"usage":null}¶¶
      data: {"id":"chatcmpl-etipscywkymKFBxbddnhHp1w","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[],"usage":{"prompt_tokens":10,"completion_tokens":18,"total_tokens":28,"prompt_tokens_details":{"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}¶¶
      data: [DONE]¶¶
    events: |
      86 0
      4 1
      0 2 "{\"path\":\"{{tmp1}}"
      0 2 ""
      0 2 ""
      0 2 ""
      2 2 "/0.t"
      1 2 "xt\"}"
      2 3
      2 4
      3 5
- call: 2
  request:
    continues: 1
    append:
      messages:
      - role: assistant
        content: null
        tool_calls: [{"id":"call_kzMFYe89ftsJQAY41pu7hUo8","type":"function","function":{"name":"inspect","arguments":"{\"path\":\"{{tmp1}}/0.txt\"}"}}]
      - role: tool
        tool_call_id: call_kzMFYe89ftsJQAY41pu7hUo8
        content: "The tool call failed: No such file."
  # -> inspect({"path":"{{tmp1}}/1.txt"})
  response:
    status: 200
    type: text/event-stream
    shapes: |
      data: {"id":"chatcmpl-eRqPZhfU6ilAHtDuZHNuDexz","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"role":"assistant","content":"","refusal":null},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-eRqPZhfU6ilAHtDuZHNuDexz","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"id":"call_XMOmVRYFoLTpwzNPXrVVTEBJ","type":"function","function":{"name":"inspect","arguments":""}}]},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-eRqPZhfU6ilAHtDuZHNuDexz","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"function":{"arguments":§}}]},"logprobs":null,"finish_reason":null}],"usage":null}¶¶
      data: {"id":"chatcmpl-eRqPZhfU6ilAHtDuZHNuDexz","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[{"index":0,"delta":{},"logprobs":null,"finish_reason":"tool_calls"}],"usage":null}¶¶
      data: {"id":"chatcmpl-eRqPZhfU6ilAHtDuZHNuDexz","object":"chat.completion.chunk","created":1767225600,"model":"m","service_tier":"default","system_fingerprint":"fp_scripted00","choices":[],"usage":{"prompt_tokens":10,"completion_tokens":18,"total_tokens":28,"prompt_tokens_details":{"audio_tokens":0},"completion_tokens_details":{"audio_tokens":0}}}¶¶
      data: [DONE]¶¶
    events: |
      23 0
      1 1
      2 2 "{\"path\":\"{{tmp1}}"
      2 2 ""
      1 2 ""
      1 2 ""
      2 2 "/1.t"
      3 2 "xt\"}"
      2 3
      2 4
      3 5
complete: true
