# Reads web pages, including those on the hub's own network. Install it first:
#   pipx install mcp-server-fetch==2026.10.24
# Not run.
id: fetch_url
transport: stdio
command: [mcp-server-fetch]
