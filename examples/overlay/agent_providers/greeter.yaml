# For the routine "greeting" in agent.yaml.
id: client.greeter
mcp_providers: []
model: qwen2.5:7b
system_prompt: Welcome the resident you are told of, by name and as suits the time of day. Use fewer than 20 words, and ask nothing.
