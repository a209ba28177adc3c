id: house
mcp_providers: [home.lights]
