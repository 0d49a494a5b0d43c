# With its notes out of the prompt, the reference agent retrieves only when it chooses to.
framework: langgraph:notes_in_prompt=false
scenarios: ./family.yaml
seeds: 1
concurrency: 2
