import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import * as fc from "fast-check";
import { readEnvFile } from "../../../src/app/settings/env-file.ts";
import { SetupError } from "../../../src/kit/mod.ts";
import { tempDir } from "../../support/process.ts";

function read(content) {
  using dir = tempDir();
  const path = join(dir.path, ".env");
  Deno.writeFileSync(path, Buffer.from(content));
  return Object.fromEntries(readEnvFile(path, true));
}

Deno.test("a file gives the same values however it was saved", () => {
  for (
    const content of [
      "A=1\nB=é $HOME",
      "\ufeffA=1\r\nB=é $HOME\r\n",
      "A=1\rB=é $HOME\r",
      '# it\'s a comment\n\n  export A = 1 # one\n\t\nB="é $HOME" # "two"\n',
      "a=0\na='1'\nb=é $HOME \t",
    ]
  ) assert.deepEqual(read(content), { A: "1", B: "é $HOME" }, content);
});

Deno.test("quotes keep a #, a Windows path and several lines", () => {
  assert.deepEqual(read("A='a#b'\nB='C:\\new'\nC=\"one\ntwo=2\"\nD=\nE=it's"), {
    A: "a#b",
    B: "C:\\new",
    C: "one\ntwo=2",
    D: "",
    E: "it's",
  });
});

Deno.test("a line that could be misread is named, and not quoted", () => {
  for (
    const [line, problem] of [
      ["TOKEN: hunter2", "expected NAME=value"],
      ["set TOKEN=hunter2", "expected NAME=value"],
      ["TOKEN=“hunter2”", "straight"],
      ['TOKEN="hunter2', "closing quote"],
      ['TOKEN="hunter2\nC="x"', "closing quote"],
      ["TOKEN=hunter2#3", "# starts a comment"],
      ['DIR="C:\\hunter2\\new"', "single quotes"],
      ["TOKEN=hunter2é", "not UTF-8"],
    ]
  ) {
    const bytes = Buffer.from(`A=1\n${line}\n`, line.includes("é") ? "latin1" : "utf8");
    assert.throws(() => read(bytes), ({ message }) => {
      return message.includes("line 2") && message.includes(problem) &&
        !message.includes("hunter2");
    }, line);
  }
  assert.throws(() => read(Buffer.from("\ufeffA=1", "utf16le")), /not UTF-8/);
});

Deno.test("no line of any file is lost in silence", async () => {
  const junk = fc.array(fc.constantFrom(..."A=#' \"\\n\t`$", "export "), { maxLength: 8 });
  await fc.assert(
    fc.property(junk, (pieces) => {
      try {
        const { FIRST, LAST } = read(`FIRST=1\nA=${pieces.join("")}\nLAST=2\n`);
        return FIRST === "1" && LAST === "2";
      } catch (error) {
        return error instanceof SetupError && error.message.includes("line 2");
      }
    }),
    { seed: 6, numRuns: 500 },
  );
});
