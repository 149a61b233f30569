// The features that the official conformance suite calls, written with the public API alone.
import { serve } from "../../src/app/mod.ts";
import { defineServer } from "../../src/kit/mod.ts";
import { contentFeatures } from "./content.ts";
import { questionFeatures } from "./questions.ts";
import { taskFeatures } from "./tasks.ts";

await serve(defineServer({
  name: "conformance",
  version: "1.0.0",
  features: [contentFeatures, questionFeatures, taskFeatures],
}));
