import { prompt, resource, tool } from "../../src/kit/mod.ts";

// Features that are open to all and described by their names, so a test states only what matters.

export function openTool(name, run, options = {}) {
  return tool({ name, description: name, access: "open", run, ...options });
}

export function openPrompt(name, run, options = {}) {
  return prompt({ name, description: name, access: "open", run, ...options });
}

export function openResource(uri, read, options = {}) {
  return resource({ uri, name: uri, description: uri, access: "open", read, ...options });
}
