mcp:
  services:
    - builtin: home.lights
      guest_allowed: true
      backend: {type: simulated}
    - path: services/feeder.yaml
      backend: {type: http, url: FEEDER_URL} # the demo fills it in
overlay: overlay
voice:
  rooms:
    kitchen: {agent: house}
