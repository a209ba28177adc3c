# Reads public web pages. Install it where the hub's PATH finds it:
#   pipx install mcp-server-fetch==2026.10.24
# For pages on the hub's own network too, add `args: [--allow-private-ips]`.
# Run: by `make interop`.
id: fetch_url
transport: stdio
stdio:
  command: mcp-server-fetch
  # If it finds Node, it runs an unpinned `npm install` in the middle of a call.
  env: {PATH: /nonexistent}
