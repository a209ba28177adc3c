# Mail and calendar, in a child of each user's own: `comstar google link USER`.
# Not run: the path is tested with @modelcontextprotocol/server-everything in its place.
id: google_workspace
transport: stdio_tunnel
alias: google_workspace
npx_package: mcp-server-google-workspace@0.2.6
required_env: [GOOGLE_CLIENT_ID, GOOGLE_CLIENT_SECRET]
requires_tokens: true
guest_allowed: false
