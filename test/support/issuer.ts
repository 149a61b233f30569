import { exportJWK, generateKeyPair, SignJWT } from "jose";

/** An issuer that only publishes keys, and signs whatever it is asked to. */
export async function startIssuer(
  { path = "", document = "/.well-known/oauth-authorization-server" } = {},
) {
  const keys = new Map();
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    const { origin, pathname } = new URL(request.url);
    if (issuer.isDown) return new Response(null, { status: 500 });
    if (pathname === "/keys") {
      return Response.json({ keys: [...keys.values()].map(({ jwk }) => jwk) });
    }
    if (pathname !== document) return new Response(null, { status: 404 });
    return Response.json({ issuer: issuer.url, jwks_uri: `${origin}/keys` });
  });
  const issuer = {
    url: `http://127.0.0.1:${server.addr.port}${path}`,
    isDown: false,
    async addKey(kid) {
      const { publicKey, privateKey } = await generateKeyPair("RS256");
      keys.set(kid, { privateKey, jwk: { ...await exportJWK(publicKey), kid } });
    },
    sign(claims, { kid = "first", alg = "RS256", key = keys.get(kid).privateKey } = {}) {
      const exp = Math.floor(Date.now() / 1000) + 600;
      return new SignJWT({ iss: issuer.url, sub: "ada", exp, ...claims })
        .setProtectedHeader({ alg, kid }).sign(key);
    },
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
  await issuer.addKey("first");
  return issuer;
}
