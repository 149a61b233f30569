import { allFlags, type Config } from "./config.ts";

const PREFIX = /^MCP_/;

/** A message for each variable that seems meant as a setting, and is not one. */
export async function strayNames(config: Config): Promise<string[]> {
  const known = [...allFlags().map(({ env }) => env), "MCP_ENV_FILE"];
  const isStray = (name: string): boolean => !known.includes(name);
  const inFile = config.namesInFile.filter(isStray);
  const inEnvironment = Object.keys(Deno.env.toObject())
    .filter((name) => PREFIX.test(name) && isStray(name));
  if (inFile.length + inEnvironment.length === 0) return [];

  const { closest, distance } = await import("fastest-levenshtein");
  const message = (name: string, source: string, isOurs: boolean): string[] => {
    const guess = known.includes(`MCP_${name}`) ? `MCP_${name}` : closest(name, known);
    const isNear = guess === `MCP_${name}` || distance(name, guess) <= Math.min(3, name.length / 4);
    if (!isNear && !isOurs) return [];
    const advice = isNear ? `Did you mean ${guess}?` : "See --help.";
    return [`${name}, from ${source}, is not a setting, and is ignored. ${advice}`];
  };
  return [
    ...inFile.flatMap((name) => message(name, config.envFile, PREFIX.test(name))),
    // Hosts have variables of their own, such as MCP_TIMEOUT.
    ...inEnvironment.flatMap((name) => message(name, "the environment", false)),
  ];
}
