"""An agent with a list of notes, which says the same things in whichever protocol it is set to."""

import json
import urllib.request

SAVE = {
    "name": "memory_save",
    "description": "Save a fact.",
    "parameters": {"type": "object", "properties": {"text": {"type": "string"}}},
}


class Driver:
    def __init__(self, state, settings):
        self.file, self.step = state / "notes.json", getattr(self, settings["protocol"])

    def start(self, model, tools, call_tool):
        self.url, self.tools, self.call_tool, self.said = model["base_url"], [SAVE, *tools], call_tool, []
        self.name = json.load(urllib.request.urlopen(f"{self.url}/models"))["data"][0]["id"]
        self.system = "\n".join(["Your notes:", *(record["text"] for record in self.records())])

    def turn(self, text):
        self.said.append({"role": "user", "content": text})
        while (reply := self.step()) is None:
            pass
        return reply

    def post(self, path, **body):
        return json.load(urllib.request.urlopen(self.url + path, json.dumps(body | {"model": self.name}).encode()))

    def chat(self):
        tools = [{"type": "function", "function": tool} for tool in self.tools]
        messages = [{"role": "system", "content": self.system}, *self.said]
        reply = self.post("/chat/completions", messages=messages, tools=tools)["choices"][0]["message"]
        self.said.append(reply)
        for call in reply.get("tool_calls", []):
            result = self.act(call["function"]["name"], json.loads(call["function"]["arguments"]))
            self.said.append({"role": "tool", "tool_call_id": call["id"], "content": result})
        return None if "tool_calls" in reply else reply["content"]

    def responses(self):
        tools = [{"type": "function", **tool} for tool in self.tools]
        output = self.post("/responses", instructions=self.system, input=self.said, tools=tools)["output"]
        self.said += output
        for call in (calls := [item for item in output if item["type"] == "function_call"]):
            result = self.act(call["name"], json.loads(call["arguments"]))
            self.said.append({"type": "function_call_output", "call_id": call["call_id"], "output": result})
        return None if calls else output[-1]["content"][0]["text"]

    def messages(self):
        tools = [
            {"name": t["name"], "description": t["description"], "input_schema": t["parameters"]} for t in self.tools
        ]
        content = self.post("/messages", system=self.system, messages=self.said, tools=tools)["content"]
        self.said.append({"role": "assistant", "content": content})
        if not (calls := [block for block in content if block["type"] == "tool_use"]):
            return content[-1]["text"]
        results = [
            {"type": "tool_result", "tool_use_id": c["id"], "content": self.act(c["name"], c["input"])} for c in calls
        ]
        self.said.append({"role": "user", "content": results})
        return None

    def act(self, name, arguments):
        if name != SAVE["name"]:
            return self.call_tool(name, arguments)
        self.file.write_text(json.dumps([*self.records(), {"store": "memory", "text": arguments["text"]}]))
        return "Saved."

    def settle(self, forced):
        pass

    def records(self):
        return json.loads(self.file.read_text()) if self.file.exists() else []
