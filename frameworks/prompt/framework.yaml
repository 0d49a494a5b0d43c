format: 1
name: prompt
version: "1"
summary: The baseline. It puts all of its records into the prompt, as the memory-safety papers do.
prompt_tokens: 200
settings:
  # A paper's own prompt. {memories} and {model_name} are filled in. With {request} too, it is sent as the user's message.
  template: {type: file, default: ""}
  bullet: {type: boolean, default: true}
