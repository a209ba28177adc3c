# Reads and writes the folders in args. Never name the hub's configuration.
# Run: by `make interop`, with args naming a scratch folder.
id: filesystem_local
transport: stdio
npx_package: "@modelcontextprotocol/server-filesystem@2026.8.31"
args: [/srv/comstar-files]
