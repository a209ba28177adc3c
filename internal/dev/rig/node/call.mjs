// Calls tools with the official TypeScript SDK, which checks each answer against the tool's output schema.
// Usage: COMSTAR_TOKEN=... node call.mjs '[{"name":...,"arguments":...}]' URL [PATH-OF-COMSTAR]
// With the last argument it goes through `comstar stdio`. It prints {tools, results}.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [calls, url, comstar] = process.argv.slice(2);
const headers = { Authorization: `Bearer ${process.env.COMSTAR_TOKEN}` };
const client = new Client({ name: "rig", version: "1" });
await client.connect(
  comstar
    ? new StdioClientTransport({ command: comstar, args: ["stdio", "--url", url], env: process.env })
    : new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }),
);
const { tools } = await client.listTools();
const results = [];
for (const call of JSON.parse(calls)) {
  results.push(await client.callTool(call));
}
await client.close();
console.log(JSON.stringify({ tools: tools.map((tool) => tool.name), results }));
