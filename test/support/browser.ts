import { findProgram, testWith } from "./programs.ts";

const executablePath = findProgram(["chromium", "chromium-browser", "google-chrome"]);

/** A test that is given a real Chromium. */
export function browserTest(name, fn) {
  testWith("chromium", executablePath, name, async (t) => {
    const { chromium } = await import("playwright-core");
    // Nothing but loopback resolves, so the browser cannot call home.
    const args = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"];
    const browser = await chromium.launch({ executablePath, args });
    try {
      await fn(browser, t);
    } finally {
      await browser.close();
    }
  });
}
