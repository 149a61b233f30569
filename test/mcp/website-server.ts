import { serve } from "../../src/app/mod.ts";
import { defineServer } from "../../src/kit/mod.ts";
import { fetchWebsiteInfo } from "../../src/mcp/tools/fetch-website-info.ts";

// The example as it is, but let through to the test's own site.
const features = [{ ...fetchWebsiteInfo, allowHosts: [Deno.env.get("SITE")] }];
await serve(defineServer({ name: "website", version: "0", features }));
