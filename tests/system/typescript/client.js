// Lists the tools, remembers, recalls and explains with the official TypeScript SDK, and prints
// what it got. Usage: HEARTWOOD_TOKEN=... node client.js URL REVISION FACT QUERY
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

const [url, revision, fact, query] = process.argv.slice(2);
const mode = revision < "2026" ? "legacy" : { pin: revision };
const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
const headers = { Authorization: `Bearer ${process.env.HEARTWOOD_TOKEN}` };
await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));

const call = (name, args) => client.callTool({ name, arguments: args });
const { tools } = await client.listTools();
const remembered = await call("remember_about_user", { fact });
const recalled = await call("recall", { query });
const explained = await call("explain_recall", { recall_id: recalled.structuredContent.recall_id });
const misspelt = await call("recall", { query, spaec: "personal" });

console.log(
  JSON.stringify({
    revision: client.getNegotiatedProtocolVersion(),
    instructions: client.getInstructions(),
    tools: tools.map((tool) => tool.name),
    remembered: remembered.structuredContent,
    recalled: recalled.structuredContent,
    explained: explained.structuredContent,
    refusal: misspelt.isError && misspelt.content[0].text,
  }),
);
await client.close();
