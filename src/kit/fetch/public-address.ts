import ipaddr from "ipaddr.js";

const GLOBAL_IPV6 = ipaddr.parseCIDR("2000::/3");
/** In a public range, but on Azure it is the machine's own host. */
const AZURE_HOST = "168.63.129.16";

/** True only for an address on the public internet. */
export function isPublicAddress(address: string): boolean {
  if (!ipaddr.isValid(address)) return false;
  const parsed = ipaddr.parse(address);
  if (parsed.toString() === AZURE_HOST) return false;
  return parsed.range() === "unicast" && (parsed.kind() === "ipv4" || parsed.match(GLOBAL_IPV6));
}

/** True if `url` is on one of `hosts`: a name, a name with a port, or a URL, which has a port. */
export function isAllowedHost(url: URL, hosts: readonly string[]): boolean {
  return hosts.some((host) => {
    const isUrl = host.includes("://");
    const allowed = URL.parse(isUrl ? host : `http://${host}`);
    if (allowed?.hostname !== url.hostname) return false;
    return isUrl || /:\d+$/.test(host) ? portOf(allowed) === portOf(url) : true;
  });
}

function portOf({ port, protocol }: URL): string {
  return port || (protocol === "https:" ? "443" : "80");
}
