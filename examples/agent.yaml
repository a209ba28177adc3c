# comstar check examples/agent.yaml
# comstar serve --config examples/agent.yaml

# Holds mcp_providers/*.yaml and agent_providers/*.yaml.
overlay: overlay

vision:
  url: http://127.0.0.1:32168 # CodeProject.AI
  cameras:
    kitchen: http://127.0.0.1:1984/api/frame.jpeg?src=kitchen

# These get ten minutes, and conversational agents do not see them.
slow: ["media_*", "*arxiv*", "*web_search*"]
