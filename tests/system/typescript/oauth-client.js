// What ../oauth_client.py does, with the official TypeScript SDK. Usage: node oauth-client.js URL
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { Client, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";

const say = (line) => console.log(JSON.stringify(line));

const listener = createServer((request, response) => {
  const { pathname, searchParams } = new URL(request.url, "http://127.0.0.1");
  response.end("You can close this tab.");
  if (pathname === "/callback") listener.emit("answer", searchParams);
});
await once(listener.listen(0, "127.0.0.1"), "listening");
const redirectUrl = `http://127.0.0.1:${listener.address().port}/callback`;

const kept = {};
const authProvider = {
  redirectUrl,
  clientMetadata: {
    client_name: "TypeScript",
    redirect_uris: [redirectUrl],
    grant_types: ["authorization_code", "refresh_token"],
    token_endpoint_auth_method: "none",
  },
  clientInformation: () => kept.client,
  saveClientInformation: (client) => void (kept.client = client),
  tokens: () => kept.tokens,
  saveTokens: (tokens) => void (kept.tokens = tokens),
  codeVerifier: () => kept.verifier,
  saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
  discoveryState: () => kept.discovery,
  saveDiscoveryState: (discovery) => void (kept.discovery = discovery),
  invalidateCredentials: (what) => void delete kept[what],
  redirectToAuthorization: (url) => say({ open: url.href }),
};

async function recall(query) {
  const transport = new StreamableHTTPClientTransport(new URL(process.argv[2]), { authProvider });
  const client = new Client({ name: "test", version: "1" });
  try {
    await client.connect(transport);
    return await client.callTool({ name: "recall", arguments: { query } });
  } catch (error) {
    if (!(error instanceof UnauthorizedError)) throw error;
    const [answer] = await once(listener, "answer");
    await transport.finishAuth(answer);
    return recall(query);
  } finally {
    await client.close();
  }
}

for await (const query of createInterface({ input: process.stdin })) {
  say({ found: (await recall(query)).structuredContent.results[0].text });
}
listener.close();
