// Holds a Node that was started before its job, just before it opens the program.
"use strict";

const fs = require("node:fs");

const GATE = 5;

delete process.env.NODE_OPTIONS;
delete require.cache[__filename];
// What printing and reading lines would load.
for (const name of ["net", "tty", "readline"]) {
    require(`node:${name}`);
}

const before = performance.now();
fs.writeSync(GATE, ".");
fs.readSync(GATE, Buffer.alloc(1));
fs.closeSync(GATE);

// Programs budget their time by these, so the wait must not show in them.
const waited = performance.now() - before;
const prototype = Object.getPrototypeOf(performance);
const sinceStart = prototype.now;
const origin = performance.timeOrigin + waited;
const sinceStartSeconds = process.uptime;
prototype.now = function now() {
    return sinceStart.call(this) - waited;
};
Object.defineProperty(prototype, "timeOrigin", { get: () => origin });
process.uptime = function uptime() {
    return sinceStartSeconds() - waited / 1000;
};
