mcp:
  services:
    - path: feeder.yaml
      backend: {type: http, url: "http://device.invalid"}
    - builtin: iot.alert
      backend: {type: terminals}
