# Tells the time in any zone, and converts between zones. Install it where the hub's PATH finds it:
#   pipx install mcp-server-time==2026.10.19
# Run: by `make interop`.
id: time
transport: stdio
command: [mcp-server-time]
