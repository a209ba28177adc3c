mcp:
  services:
    - builtin: home.lights
      guest_allowed: true
      backend: {type: simulated}
overlay: overlay
voice:
  rooms:
    kitchen: {agent: house}
