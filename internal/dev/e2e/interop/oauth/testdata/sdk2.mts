export { Client, StreamableHTTPClientTransport, UnauthorizedError, type OAuthClientProvider } from "@modelcontextprotocol/client";
export const options: object = { versionNegotiation: { mode: "auto" } };
