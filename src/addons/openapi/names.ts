import { createHash } from "node:crypto";

const MAX_LENGTH = 64;

/**
 * Makes a name that model APIs accept, and adds it to `taken`. If it is too long or in use, it gets
 * an ending made from `identity`, which other changes to the description leave alone.
 */
export function claimName(wanted: string, identity: string, taken: Set<string>): string {
  const clean = wanted.normalize("NFKD").replace(/\p{M}/gu, "").split(/[^\w-]+/).filter(Boolean)
    .join("_");
  let name = clean;
  while (name === "" || name.length > MAX_LENGTH || taken.has(name)) {
    const ending = createHash("sha256").update(identity + name).digest("hex").slice(0, 6);
    name = `${clean.slice(0, MAX_LENGTH - 7)}_${ending}`;
  }
  taken.add(name);
  return name;
}

/** What tells one parameter from another. */
export function keyOf(place: string, name: string): string {
  return `${place} ${place === "header" ? name.toLowerCase() : name}`;
}
