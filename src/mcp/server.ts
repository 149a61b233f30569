import { sandbox } from "../addons/sandbox/mod.ts";
import { storedTools } from "../addons/stored-tools/mod.ts";
import { defineServer } from "../kit/mod.ts";
import { languageSnippet } from "./prompts/language-snippet.ts";
import { reviewCode } from "./prompts/review-code.ts";
import { counterValue } from "./resources/counter-value.ts";
import { docsSearch } from "./resources/docs-search.ts";
import { greeting } from "./resources/greeting.ts";
import { helloWorld } from "./resources/hello-world.ts";
import { delayedEcho } from "./tools/delayed-echo.ts";
import { elicitFormWizard } from "./tools/elicit-form-wizard.ts";
import { elicitInput } from "./tools/elicit-input.ts";
import { executeCode } from "./tools/execute-code.ts";
import { fetchWebsiteInfo } from "./tools/fetch-website-info.ts";
import { guidedPoem } from "./tools/guided-poem.ts";
import { incrementCounter } from "./tools/increment-counter.ts";
import { logMessage } from "./tools/log-message.ts";
import { notifyListChanged } from "./tools/notify-list-changed.ts";
import { poem } from "./tools/poem.ts";
import { urlElicitationDemo } from "./tools/url-elicitation-demo.ts";

export const server = defineServer({
  name: "deno-mcp-kit",
  version: "0.1.0",
  description: "Example tools, resources and prompts.",
  features: [
    incrementCounter,
    logMessage,
    notifyListChanged,
    fetchWebsiteInfo,
    elicitInput,
    elicitFormWizard,
    urlElicitationDemo,
    poem,
    delayedEcho,
    guidedPoem,
    executeCode,
    helloWorld,
    greeting,
    counterValue,
    docsSearch,
    reviewCode,
    languageSnippet,
    storedTools({ sandbox: sandbox() }),
  ],
});
