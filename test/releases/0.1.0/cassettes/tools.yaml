respool: 1
variables:
  tmp1: "47:066af566"
exchanges: []
tools:
- name: list
  args:
  - dir: "{{tmp1}}"
  - 2
  result:
    files:
    - "{{tmp1}}/a.txt"
- name: touch
  args: []
- name: find
  args:
  - nothing
  result: null
- name: shell
  args:
  - "false"
  error:
    name: ShellError
    message: Exit 2
    code: 2
    stdout: |
      no
- name: parse
  args:
  - 9
  error:
    name: RangeError
    message: Too far.
- name: raise
  args: []
  error:
    name: Error
    message: A value that is no error was thrown.
    thrown:
      reason: busy
- name: raise
  args:
  - 1
  error:
    name: Error
    message: a string
    thrown: a string
- name: watch
  args: []
  unfinished: true
complete: true
