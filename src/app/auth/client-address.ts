import ipaddr from "ipaddr.js";

/** Where a request comes from. For IPv6 that is its /64, all of which one machine may hold. */
export function clientAddress(
  { headers }: Request,
  { remoteAddr }: Deno.ServeHandlerInfo,
  trustProxy: boolean,
): string {
  // The proxy adds the last entry. Those before it are whatever the client sent.
  const forwarded = trustProxy && headers.get("x-forwarded-for")?.split(",").at(-1)?.trim();
  const withoutPort = forwarded && forwarded.replace(/^\[(.*)\](:\d+)?$|^([\d.]+):\d+$/, "$1$3");
  const text = [withoutPort, Object(remoteAddr).hostname].find((one) => one && ipaddr.isValid(one));
  if (!text) return "unknown";
  const address = ipaddr.process(text);
  if (address.kind() === "ipv4") return address.toString();
  return `${ipaddr.IPv6.networkAddressFromCIDR(`${address}/64`)}/64`;
}
