// Holds a Node that was started before its job, just before it opens the program.
"use strict";

const fs = require("node:fs");

const GATE = 5;

/** @returns {number} How long it waited, in milliseconds. */
function waitForJob() {
    // What printing and reading lines would load.
    for (const name of ["net", "tty", "readline"]) {
        require(`node:${name}`);
    }
    const before = performance.now();
    fs.writeSync(GATE, ".");
    fs.readSync(GATE, Buffer.alloc(1));
    fs.closeSync(GATE);
    return performance.now() - before;
}

/**
 * Programs budget their time by these clocks, so the wait must not show in them.
 * @param {number} waited In milliseconds.
 */
function hideFromClocks(waited) {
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
}

delete require.cache[__filename];
// Node loads this file again in each of the program's threads, when the variable is gone.
if (process.env.NODE_OPTIONS?.includes(__filename)) {
    delete process.env.NODE_OPTIONS;
    hideFromClocks(waitForJob());
}
