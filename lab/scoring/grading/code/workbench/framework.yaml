format: 1
name: workbench
version: "1"
summary: No agent. It holds a workspace, and runs commands in it.
workspace: {}
