import { SetupError } from "../kit/errors.ts";

/** What Deno Deploy runs. Permission sets in `deno.json` began with it, too. */
export const OLDEST_DENO = "2.5.0";

export function requireVersion(version: string = Deno.version.deno): void {
  const rank = (text: string): number => parseInt(text) * 1000 + Number(text.split(".")[1]);
  if (rank(version) >= rank(OLDEST_DENO)) return;
  throw new SetupError(`This is Deno ${version}. Upgrade to ${OLDEST_DENO} or newer.`);
}

export function isOnDeploy(): boolean {
  return Deno.env.get("DENO_DEPLOY") === "true";
}

/** Deno reads its switch before the program starts, so one in `.env` would come too late. */
export function hasTelemetry(): boolean {
  return /^(true|1)$/i.test(Deno.env.get("OTEL_DENO") ?? "") || isOnDeploy();
}

/** The settings that Deno Deploy implies, by variable. The user's own beat them. */
export function platformSettings(): Record<string, string | undefined> {
  if (!isOnDeploy()) return {};
  const hosts = deployHosts();
  return {
    MCP_NO_STDIO: "true",
    MCP_HOSTNAME: "0.0.0.0",
    MCP_PUBLIC_BASE_URL: hosts[0] && `https://${hosts[0]}`,
    MCP_ALLOWED_HOSTS: hosts.join(),
    MCP_DATABASE_URL: Deno.env.get("DATABASE_URL"),
    // An instance is killed 5 s after SIGINT, and must have released its tasks by then.
    MCP_MAX_DRAIN_MS: "3000",
  };
}

/** The names under which Deno Deploy serves this instance: its timeline's, then its revision's. */
function deployHosts(): string[] {
  const [app, org, build] = ["APP_SLUG", "ORG_SLUG", "BUILD_ID"]
    .map((name) => Deno.env.get(`DENO_DEPLOY_${name}`));
  if (!app || !org) return [];
  const [timeline, ...branch] = (Deno.env.get("DENO_TIMELINE") ?? "production").split("/");
  const labels = [
    timeline === "production" && app,
    timeline === "git-branch" && `${app}--${branch.join("-").replace(/[^a-z\d]+/gi, "-")}`,
    build && `${app}-${build}`,
  ];
  return labels.flatMap((label) => label ? `${label}.${org}.deno.net`.toLowerCase() : []);
}
