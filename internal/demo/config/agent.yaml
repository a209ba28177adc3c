mcp:
  services:
    - builtin: home.lights
      guest_allowed: true
      backend: {type: simulated}
