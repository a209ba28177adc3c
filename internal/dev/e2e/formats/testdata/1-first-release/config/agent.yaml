mcp:
  providers:
    - path: notes.yaml
  services:
    - path: feeder.yaml
      backend: {type: http, url: "http://device.invalid"}
    - builtin: iot.alert
      backend: {type: terminals}
    - builtin: iot.data_sync
      backend: {type: http, url: "http://device.invalid", batch_size: 2, interval_ms: 0}
