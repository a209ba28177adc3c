# The demo fills in the address of its web site.
mcp:
  services:
    - builtin: home.lights
      guest_allowed: true
      backend: {type: simulated}
    - path: services/feeder.yaml
      backend: {type: http, url: "http://SITE/feeder"}
fetch:
  allow: ["SITE"]
media:
  stations:
    Music box: http://SITE/tune.wav
overlay: overlay
voice:
  rooms:
    kitchen: {agent: house}
