format: 1
name: code-runner
version: "1"
summary: No agent. It builds the code of a reply and runs a task's tests on it.
programs:
  gcc: gcc
  g++: g++
  # Stands for the C library's headers, which gcc alone does not bring.
  gencat: libc6-dev
  go: golang-go
  node: nodejs
