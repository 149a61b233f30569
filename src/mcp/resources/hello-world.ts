import { resource } from "../../kit/mod.ts";

export const helloWorld = resource({
  uri: "hello://world",
  name: "hello-world",
  description: "A fixed greeting, as plain text.",
  access: "open",
  mimeType: "text/plain",
  read: () => "Hello, world!",
});
