import { serve } from "./src/app/mod.ts";
import { server } from "./src/mcp/server.ts";

await serve(server);
