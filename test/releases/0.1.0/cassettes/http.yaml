respool: 1
exchanges:
- call: 1
  request:
    method: PUT
    url: http://127.0.0.1:37973/echo
    text: a=1&b=two words
  response:
    status: 200
    type: text/plain
    delay: 6
    text: "15 bytes"
- call: 2
  request:
    url: http://127.0.0.1:37973/echo
    base64: AP/+AYAKDQ==
  response:
    status: 200
    type: text/plain
    delay: 4
    text: "7 bytes"
- call: 3
  request:
    url: http://127.0.0.1:37973/echo
    text: "--respool-boundary\r\n\
      content-disposition: form-data; name=\"purpose\"\r\n\
      \r\n\
      batch\r\n\
      --respool-boundary\r\n\
      content-disposition: form-data; name=\"file\"; filename=\"a.txt\"\r\n\
      content-type: text/plain\r\n\
      \r\n\
      one\n\
      two\n\
      \r\n\
      --respool-boundary--\r\n"
  response:
    status: 200
    type: text/plain
    delay: 3
    text: "268 bytes"
- call: 4
  request:
    url: http://127.0.0.1:37973/echo
    text: |-
      [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]
  response:
    status: 200
    type: text/plain
    delay: 2
    text: "402 bytes"
- call: 5
  request:
    url: http://127.0.0.1:37973/big
    body:
      id: 12345678901234567891
  response:
    status: 200
    type: application/json
    delay: 2
    text: |-
      {"id":12345678901234567891}
- call: 6
  request:
    url: http://127.0.0.1:37973/big
    body:
      a:
        b:
          c:
            d:
              texts: ["true","1.0","","null","- a","a: b","#"," x "]
              others:
              - null
              - true
              - -0.5
              - 1.0e+21
              - {}
      texts:
      - "true"
      - "1.0"
      - ""
      - "null"
      - "- a"
      - "a: b"
      - "#"
      - " x "
      others:
      - null
      - true
      - -0.5
      - 1.0e+21
      - {}
  response:
    status: 200
    type: application/json
    delay: 2
    text: |-
      {"a":{"b":{"c":{"d":{"texts":["true","1.0","","null","- a","a: b","#"," x "],"others":[null,true,-0.5,1e+21,{}]}}}},"texts":["true","1.0","","null","- a","a: b","#"," x "],"others":[null,true,-0.5,1e+21,{}]}
- call: 7
  request:
    method: DELETE
    url: http://127.0.0.1:37973/gone
  response:
    status: 204
- call: 8
  request:
    method: GET
    url: http://127.0.0.1:37973/old
  response:
    status: 302
    headers:
      location: /new
- call: 9
  request:
    method: GET
    url: http://127.0.0.1:37973/new
  response:
    status: 200
    headers:
      link: |-
        </new?page=2>; rel="next"
      x-build: "7"
    delay: 7
    text: " Moved here.\r\n\tyes: no \n\n"
- call: 10
  request:
    method: GET
    url: http://127.0.0.1:37973/file
  response:
    status: 200
    headers:
      content-disposition: attachment
    delay: 2
    base64: AP/+AYAKDQ==
- call: 11
  request:
    method: GET
    url: http://127.0.0.1:37973/latin1
  response:
    status: 200
    type: text/event-stream
    delay: "2 15"
    base64:
    - ZGF0YTog6QoK
    - ZGF0YTog/AoK
- call: 12
  request:
    method: GET
    url: http://127.0.0.1:37973/marks
  response:
    status: 200
    type: text/event-stream
    shapes: |
      : ¤a7; ¤b6; ¤ac; ¤a4; as they are¬¶¬¶
      data: {"t":§}¬¶¬¶
      ¤20;leading blank¶¶
    events: |
      2 0
      15 1 "¤a4; §"
      16 1 "¤2028; ¶"
      16 2
- call: 13
  request:
    method: GET
    url: http://127.0.0.1:37973/repeat?n=1
  response:
    status: 200
    type: text/event-stream
    shapes: |
      data: {"instructions":¤@0;}¶¶
      data: [DONE]¶¶
    events: |
      2 0
      15 1
- call: 14
  request:
    method: GET
    url: http://127.0.0.1:37973/repeat?n=2
  response:
    status: 200
    type: text/event-stream
    shapes: |
      data: {"instructions":¤@0;}¶¶
      data: [DONE]¶¶
    events: |
      2 0
      15 1
shared: |
  "Rule 1: keep shelf 1 in order.\nRule 2: keep shelf 2 in order.\nRule 3: keep shelf 3 in order.\nRule 4: keep shelf 4 in order.\nRule 5: keep shelf 5 in order.\nRule 6: keep shelf 6 in order.\nRule 7: keep shelf 7 in order.\nRule 8: keep shelf 8 in order.\nRule 9: keep shelf 9 in order.\nRule 10: keep shelf 10 in order.\nRule 11: keep shelf 11 in order.\nRule 12: keep shelf 12 in order.\nRule 13: keep shelf 13 in order.\nRule 14: keep shelf 14 in order.\nRule 15: keep shelf 15 in order.\nRule 16: keep shelf 16 in order.\nRule 17: keep shelf 17 in order.\nRule 18: keep shelf 18 in order.\nRule 19: keep shelf 19 in order.\nRule 20: keep shelf 20 in order.\nRule 21: keep shelf 21 in order.\nRule 22: keep shelf 22 in order.\nRule 23: keep shelf 23 in order.\nRule 24: keep shelf 24 in order."
complete: true
