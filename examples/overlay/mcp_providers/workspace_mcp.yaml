# Mail, calendar and Drive, in a child of each user's own: `comstar google link USER`.
# Use this or google_workspace.yaml. Install it where the hub's PATH finds it:
#   pipx install workspace-mcp==2.2.1
# Run: by `make interop`, against a stand-in for Google.
id: workspace
transport: stdio
command: [workspace-mcp]
adapter: workspace-mcp
requires_tokens: true
# What `comstar google link` grants. These are 15 tools; without the tier, 29.
args: [--permissions, "gmail:readonly+send", "calendar:full", "drive:full", --tool-tier, core]
