// A client on the official TypeScript SDK, which does all of OAuth itself. This only keeps what the SDK hands it.
// Usage: node client.mts SERVER_URL CALLBACK_URL [METADATA_URL]
// Each line of input is a tools/call request, and each line of output its response.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { Client, StreamableHTTPClientTransport, UnauthorizedError, options } from "./sdk.mts";
import type { OAuthClientProvider } from "./sdk.mts";

type Call = { id: number; params: { name: string; arguments: Record<string, unknown> } };

const [serverURL, callbackURL, clientMetadataUrl]: string[] = process.argv.slice(2);
const kept = new Map<string, any>();

const authProvider: OAuthClientProvider = {
  redirectUrl: callbackURL,
  clientMetadataUrl,
  clientMetadata: { client_name: "SDK client", redirect_uris: [callbackURL], grant_types: ["authorization_code", "refresh_token"] },
  clientInformation: () => kept.get("client"),
  saveClientInformation: (client: object): void => void kept.set("client", client),
  codeVerifier: (): string => kept.get("verifier"),
  saveCodeVerifier: (verifier: string): void => void kept.set("verifier", verifier),
  discoveryState: () => kept.get("discovery"),
  saveDiscoveryState: (state: object): void => void kept.set("discovery", state),
  tokens: () => kept.get("tokens"),
  saveTokens(tokens: object): void {
    kept.set("tokens", tokens);
    writeFileSync("tokens.json", JSON.stringify(tokens));
  },
  invalidateCredentials: (scope: string): void => void (scope === "all" ? kept.clear() : kept.delete(scope)),
  redirectToAuthorization: (url: URL): void => console.error(url.href),
};

const callbacks = createServer((request, response): void => {
  response.end("You may close this page.");
  const query: URLSearchParams = new URL(request.url!, callbackURL).searchParams;
  if (query.has("code")) callbacks.emit("approved", query);
}).listen(Number(new URL(callbackURL).port), "127.0.0.1");

let client: Client | undefined;

async function call(request: Call): Promise<unknown> {
  const transport = new StreamableHTTPClientTransport(new URL(serverURL), { authProvider });
  try {
    if (!client) {
      const fresh = new Client({ name: "interop", version: "1" }, options);
      await fresh.connect(transport);
      client = fresh;
    }
    return await client.callTool(request.params);
  } catch (error: unknown) {
    if (!(error instanceof UnauthorizedError)) throw error;
    await client?.close();
    client = undefined;
    const [query]: URLSearchParams[] = await once(callbacks, "approved");
    await transport.finishAuth(query.get("code")!, query.get("iss")!);
    return call(request);
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const request: Call = JSON.parse(line);
  console.log(JSON.stringify({ id: request.id, result: await call(request) }));
}
