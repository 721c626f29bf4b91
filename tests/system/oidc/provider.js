// A real OpenID Connect provider on loopback: node provider.js PORT CLIENT_ID CLIENT_SECRET
//
// Its sign-in page takes anyone's word for who they are. The page's `faults` field has the
// provider then misbehave for that subject, in ways that a client must refuse.
import { generateKeyPairSync, sign } from "node:crypto";
import { text } from "node:stream/consumers";

import Provider from "oidc-provider";

const [port, clientId, clientSecret] = process.argv.slice(2);
const newKey = () => generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey;
const key = newKey();
const people = new Map();

const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [{
    client_id: clientId,
    client_secret: clientSecret,
    // A native client's loopback address may have any port.
    application_type: "native",
    redirect_uris: ["127.0.0.1", "localhost"].map((host) => `http://${host}/console/login/sso/callback/`),
  }],
  jwks: { keys: [{ ...key.export({ format: "jwk" }), kid: "the-key" }] },
  pkce: { required: () => true },
  claims: { email: ["email", "email_verified"], profile: ["preferred_username"] },
  // The stock pages load a font from another host.
  features: { devInteractions: { enabled: false } },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...people.get(sub).claims }) }),
});

const PAGE = `<!DOCTYPE html><title>Provider</title><link rel="icon" href="data:,"><form method="post">
  <label>Subject <input name="subject"></label> <label>Email <input name="email"></label>
  <label><input type="checkbox" name="verified" checked> Verified</label>
  <button>Allow</button> <button name="cancel" value="yes">Cancel</button></form>`;

async function interact(ctx) {
  const { params } = await provider.interactionDetails(ctx.req, ctx.res);
  if (ctx.method === "GET") return (ctx.body = PAGE);
  const form = Object.fromEntries(new URLSearchParams(await text(ctx.req)));
  let result = { error: "access_denied" };
  if (!form.cancel) {
    const claims = { email: form.email, email_verified: Boolean(form.verified) };
    people.set(form.subject, { claims, faults: JSON.parse(form.faults ?? "{}") });
    const grant = new provider.Grant({ accountId: form.subject, clientId });
    grant.addOIDCScope(params.scope);
    result = { login: { accountId: form.subject }, consent: { grantId: await grant.save() } };
  }
  ctx.status = 303;
  ctx.redirect(await provider.interactionResult(ctx.req, ctx.res, result));
}

function altered(token, faults) {
  const changes = [faults.header, faults.id_token];
  const signed = changes.map((change, index) => {
    const part = JSON.parse(Buffer.from(token.split(".")[index], "base64url"));
    const kept = JSON.stringify({ ...part, ...change }, (_, value) => value ?? undefined);
    return Buffer.from(kept).toString("base64url");
  }).join(".");
  const signature = sign("sha256", Buffer.from(signed), faults.other_key ? newKey() : key);
  return `${signed}.${faults.header?.alg === "none" ? "" : signature.toString("base64url")}`;
}

provider.use(async (ctx, next) => {
  if (ctx.path.startsWith("/interaction/")) return interact(ctx);
  await next();
  const { faults = {} } = people.get(ctx.oidc?.entities.Account?.accountId) ?? {};
  if (ctx.oidc?.route === "userinfo") Object.assign(ctx.body, faults.userinfo);
  if (ctx.body?.id_token && Object.keys(faults).length) {
    ctx.body.id_token = faults.no_id_token ? undefined : altered(ctx.body.id_token, faults);
  }
});

provider.listen(Number(port), "127.0.0.1");
