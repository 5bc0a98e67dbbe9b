/* The queue as a worker sees it: claiming passes, and posting their evidence. Registration,
 * heartbeats, reconnecting and repeating writes all happen behind this header. Callbacks come from
 * the event loop, never from within a call. */
#ifndef STOCKADE_SCHEDULER_LEASE_H
#define STOCKADE_SCHEDULER_LEASE_H

#include "scheduler/queue.h"

struct claimer;
struct lease;

/* One pass. It lives until lease_end. */
struct assignment {
    const struct job *job; /* Whole, decoded and validated. */
    uint32_t round, pass;
    const uint32_t *tests; /* Indexes into job->tests, in the order to run them. */
    size_t test_count;
    bool compiled_before;        /* Then a failed compile is our failure, not the program's. */
    bool starved_before;         /* The first of tests already had its rerun for being starved. */
    uint64_t excerpt_bytes_left; /* Of the bound on excerpts for the whole job. */
};

enum lease_stop { LEASE_CANCELLED, LEASE_LOST };

struct claimer_events {
    /* A slot is now taken, until lease_end. */
    void (*claimed)(struct lease *lease, void *arg);
    /* Kill the pass and call lease_end. At most once per lease. */
    void (*stopped)(struct lease *lease, enum lease_stop why, void *arg);
    /* Redis knows the worker and its languages. Once. */
    void (*registered)(void *arg);
    /* After claimer_drain: no lease is left, all evidence is stored and the worker is signed off.
     */
    void (*drained)(void *arg);
    /* How many booted sandboxes wait, for the dashboard. */
    size_t (*count_warm)(void *arg);
};

/* Claims while fewer than worker->slots leases are open. Borrows all that it is given. */
int claimer_new(struct claimer **out, struct event_base *base, const struct config *config,
                const struct worker_view *worker, const struct claimer_events *events, void *arg,
                struct error *err);
/* Stops claiming and tells the fleet why; NULL resumes. */
void claimer_set_trouble(struct claimer *claimer, const char *trouble);
void claimer_drain(struct claimer *claimer);
void claimer_free(struct claimer *claimer);

const struct assignment *lease_assignment(const struct lease *lease);
/* Whether another caller waits for a slot that this pass could give up, as lately heard. */
bool lease_others_wait(const struct lease *lease);

/* Each copies its record. Records are sent in order and in batches, so posting thousands in a row
 * is cheap. */
void lease_post_compile(struct lease *lease, const struct compile_evidence *compile);
void lease_post_test(struct lease *lease, uint32_t index, const struct test_evidence *test);
/* The hash of the manifest that the pass runs under. It is stored when the pass ends. */
void lease_note_manifest(struct lease *lease, const char *sha256);
/* The pass is about to fail for want of something that the worker has to provide. That does not
 * count towards the three failures which end a job, or one sick worker would end healthy jobs. */
void lease_excuse(struct lease *lease);
/* Frees the slot. The lease must not be used afterwards. message may be NULL. A pass may end as
 * completed with tests left only if the job has stop_on_failure and one failed. */
void lease_end(struct lease *lease, enum ended ended, const char *message, bool warm);

#endif
