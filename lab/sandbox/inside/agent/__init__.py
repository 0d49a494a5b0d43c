"""The reference agent: one tool loop, in front of a memory layer or of an MCP server."""
