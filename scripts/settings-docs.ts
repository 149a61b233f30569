// Writes .env.example, and the table in docs/settings.md, from the declarations.
import { settingsTable } from "../src/app/settings/help.ts";
import { deno, read, write } from "./project.ts";

write(".env.example", await deno("run", "-q", "-P=server", "main.ts", "env-example"));
const page = "docs/settings.md";
write(page, read(page).replace(/(?<=<!-- generated -->\n)[^]*(?=<!-- end -->)/, settingsTable));
