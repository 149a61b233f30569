import { resource } from "../../kit/mod.ts";

export const greeting = resource({
  uri: "greetings://{name}",
  name: "greeting",
  description: "A greeting for the name in the URI, as plain text.",
  access: "open",
  mimeType: "text/plain",
  read: ({ name }) => `Hello, ${name}!`,
});
