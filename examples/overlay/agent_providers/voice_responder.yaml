# comstar token create USER --agent voice_responder
id: client.voice_responder
harness_profile: voice # no slow tools, and 15 s a call
mcp_providers:
  - client.terminal
  - vision
  - workspace # keep one of these two
  - client.google_workspace
  - home_assistant
  - home.lights
model: qwen2.5:7b # for spoken turns
system_prompt: You look after a home. Be brief and kind.
