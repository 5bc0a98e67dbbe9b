/* One program in a sandbox of its own: takes the sandbox, sends the files and compiles them. */
#ifndef STOCKADE_WORKER_STAGE_H
#define STOCKADE_WORKER_STAGE_H

#include "scheduler/lease.h"
#include "worker/monitor.h"
#include "worker/pool.h"

/* Each may come only from the event loop, and must not free the stage. */
struct stage_events {
    /* See compiles, compile and starved. With compile.ok, the monitor is ready for steps. */
    void (*ready)(void *arg);
    /* At any time, after ready too: our failure, not the program's. */
    monitor_broken_fn *broken;
};

/* All of it is borrowed. */
struct stage_plan {
    struct event_base *base;
    struct pool *pool;
    struct lease *lease;
    const struct image *image;
    const struct job *job; /* For its tier and its caller's kind. */
    const struct program *program;
    const struct limits *limits;
    struct datasets datasets; /* All of the worker's. A checker gets none, and is not observed. */
};

struct stage {
    struct stage_plan plan;
    struct manifest manifest;
    struct monitor *monitor; /* NULL until there is a sandbox. */
    bool warm;
    bool compiles;                   /* The language has such a step. */
    struct compile_evidence compile; /* ok where there is nothing to compile. */
    bool starved;                    /* The compile failed, but the host may be to blame. */

    /* The rest is private. */
    const struct stage_events *events;
    void *arg;
    struct pool_ticket *ticket;
    struct bespoke *bespoke;
    struct arena arena;
};

int stage_new(struct stage **out, const struct stage_plan *plan, const struct stage_events *events,
              void *arg, struct error *err);
/* How to run the program once, with no input chosen yet. */
struct monitor_step stage_run_settings(const struct stage *stage, size_t excerpt_bytes);
/* What the step that just ended did, as JSON that lives until the next call. Empty unless the job
 * is observed. */
struct span stage_effects(struct stage *stage);
/* Kills the sandbox. Accepts NULL. */
void stage_free(struct stage *stage);

#endif
