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

routines: # try one with `comstar routines run NAME`
  morning_briefing:
    at: 07:30 # on the room's clock
    days: weekdays
    room: kitchen # whose agent answers aloud
    user: ada
    allow: [workspace] # her calendar, which anyone in the kitchen will hear
    prompt: >
      Wish {user} a good morning, and give today's date. Then look up today's calendar,
      and say what is on it, in order. Keep it under a minute.
  greeting: # needs a terminal with a camera and attention, and `comstar face enroll`
    on: person_arrived
    except: unknown
    cooldown: 30m # for each person
    room: kitchen
    user: guest # a greeting needs no access
    agent: greeter
    prompt: "{detail} has just come into the {room}."

# These get ten minutes, and conversational agents do not see them.
slow: ["media_*", "*arxiv*", "*web_search*"]
