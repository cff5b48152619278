#!/usr/bin/env node
// This is built as CommonJS, which Node.js starts sooner than an ES module.
import { canRunPrecompiled, runPrecompiled } from "./precompiled";

if (process.argv[2] === "validate" && canRunPrecompiled()) runPrecompiled();
else void import(new URL("main.mjs", import.meta.url).href);
