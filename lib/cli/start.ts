#!/usr/bin/env node
import { canRunPrecompiled, runPrecompiled } from "./precompiled";

if (process.argv[2] === "validate" && canRunPrecompiled()) runPrecompiled();
else await import("./main");
