/* One attempt at a job's open tests, from its lease to its last evidence. */
#ifndef STOCKADE_WORKER_PASS_H
#define STOCKADE_WORKER_PASS_H

#include "scheduler/lease.h"
#include "worker/blob_cache.h"
#include "worker/pool.h"

struct pass;

/* What a worker's passes share. */
struct pass_services {
    struct event_base *base;
    struct pool *pool;
    struct blob_cache *blobs;
    const struct images *images;
    struct datasets datasets;
    const char *data_dir;
    uint64_t quantum_ms, deadline_ms;
    /* The pass has been freed, and its lease ends next. From the event loop. */
    void (*ended)(const struct lease *lease, void *arg);
    void *arg;
};

/* Borrows services. The pass ends the lease and frees itself. */
struct pass *pass_start(const struct pass_services *services, struct lease *lease);
/* Has it end in this turn of the event loop, unless it is ending already. The running test gets no
 * verdict. */
void pass_stop(struct pass *pass, enum ended ended);
/* Kills it without a word to the queue. For when the event loop has ended. */
void pass_free(struct pass *pass);

#endif
