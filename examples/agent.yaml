# comstar check examples/agent.yaml
# comstar serve --config examples/agent.yaml

# Holds mcp_providers/*.yaml and agent_providers/*.yaml.
overlay: overlay

mcp:
  services: # and every skills/*.yaml beside this file loads too
    - path: services/home_lights.yaml # named like a built-in, so that one's drivers apply
      guest_allowed: true
      backend: {type: mqtt, url: "tcp://127.0.0.1:1883"}
    - path: services/feeder.yaml
      concurrency: 1
      backend:
        type: http
        url: http://127.0.0.1:9000
        status_url: http://127.0.0.1:9000/operations/{key}

vision:
  url: http://127.0.0.1:32168 # CodeProject.AI
  cameras:
    kitchen: http://127.0.0.1:1984/api/frame.jpeg?src=kitchen

voice:
  chat: {url: "http://127.0.0.1:11434/v1"} # Ollama
  rooms:
    kitchen: {agent: voice_responder}

# These get ten minutes, and conversational agents do not see them.
slow: ["media_*", "*arxiv*", "*web_search*"]
