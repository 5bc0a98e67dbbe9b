// BullMQ's side of loadtest/throughput.py.
// usage: node baseline.mjs PACKAGES SOCKET work SLOTS
//        node baseline.mjs PACKAGES SOCKET add
// PACKAGES is the folder with node_modules. For each Order on stdin, "add" prints a line with the
// seconds that it took and the number of wrong results.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

/**
 * @typedef {{tests: {stdin: string}[]}} Body
 * @typedef {{verdict: string, stdout: string}} Result
 * @typedef {{job: Body, groups: number, group_size: number, at_once: number}} Order
 */

const NAME = "baseline";
const [packages, socket, role, slots] = process.argv.slice(2);
const { Queue, QueueEvents, Worker } = createRequire(`${packages}/`)("bullmq");
const options = { connection: { path: socket } };

async function work() {
    /** @type {(job: {data: Body}) => Promise<Result>} */
    const echo = async (job) => ({ verdict: "accepted", stdout: job.data.tests[0].stdin });
    await new Worker(NAME, echo, { ...options, concurrency: Number(slots) }).waitUntilReady();
    console.log("ready");
}

// Results come from the stream of events. Job.waitUntilFinished would cost one more script a job.
async function add() {
    const queue = new Queue(NAME, options);
    // The stream is trimmed, so reading starts before the first job is added.
    const events = new QueueEvents(NAME, { ...options, lastEventId: "0" });
    /** @type {Map<string, (result: Result) => void>} */
    const waiting = new Map();
    events.on("completed", (/** @type {{jobId: string, returnvalue: Result}} */ event) => {
        waiting.get(event.jobId)?.(event.returnvalue);
        waiting.delete(event.jobId);
    });
    let sent = 0;

    /** @type {(order: Order) => Promise<number>} */
    async function runGroup({ job, group_size: size }) {
        const tokens = Array.from({ length: size }, () => `job-${sent++}`);
        /** @type {Promise<Result>[]} */
        const results = tokens.map((token) => new Promise((done) => waiting.set(token, done)));
        const jobs = tokens.map((token) => ({
            name: "job",
            data: { ...job, tests: [{ ...job.tests[0], stdin: token, expected: token }] },
            opts: { jobId: token },
        }));
        await (size > 1 ? queue.addBulk(jobs) : queue.add("job", jobs[0].data, jobs[0].opts));
        return (await Promise.all(results)).filter(
            (result, n) => result.verdict !== "accepted" || result.stdout !== tokens[n]).length;
    }

    await Promise.all([queue.waitUntilReady(), events.waitUntilReady()]);
    for await (const line of createInterface({ input: process.stdin })) {
        /** @type {Order} */
        const order = JSON.parse(line);
        const started = performance.now();
        let wrong = 0;
        await Promise.all(Array.from({ length: order.at_once }, async () => {
            while (order.groups-- > 0) {
                const found = await runGroup(order);
                wrong += found;
            }
        }));
        console.log(JSON.stringify({ seconds: (performance.now() - started) / 1000, wrong }));
    }
    await Promise.all([queue.close(), events.close()]);
}

await (role === "work" ? work() : add());
