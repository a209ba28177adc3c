id: notes
streamable_http: {url: "http://device.invalid/mcp"}
