/* What claimer.c and lease.c share. */
#ifndef STOCKADE_SCHEDULER_LEASE_PRIVATE_H
#define STOCKADE_SCHEDULER_LEASE_PRIVATE_H

#include <sys/queue.h>

#include "core/hash.h"
#include "core/redis_gatherer.h"
#include "scheduler/lease.h"
#include "scheduler/replies.h"

enum { TOKEN_SIZE = 33, MAX_CLAIMS = 32 };

/* One of the claims that a worker may have under way at once. */
struct claim {
    struct claimer *claimer;
    char token[TOKEN_SIZE]; /* It stays until a claim succeeds. */
    bool unsure;            /* It got no reply, and may have opened a lease. */
};

struct claimer {
    struct event_base *base;
    const struct config *config;
    const struct worker_view *worker;
    const struct claimer_events *events;
    void *arg;
    uint64_t lease_ms;

    struct redis *control; /* Claims and heartbeats, which a large record must not hold up. */
    struct redis *data;    /* Payloads and evidence. */
    struct gatherer *claiming, *fetching, *posting, *ending;
    struct bell *bell;
    struct event *step, *beat;
    struct buffer offers;
    char profile[HASH_HEX_SIZE];

    TAILQ_HEAD(, lease) leases; /* From the claim until Redis has the pass's end. */
    size_t lease_count;
    struct claim claims[MAX_CLAIMS];
    uint64_t share; /* Of the waiting passes, as the last claim heard. */
    char *trouble;
    uint64_t heard_ms; /* When a heartbeat was last answered. */
    bool registered, announced, warned;
    size_t calls; /* A registration, claims or a sign-off that are under way. */
    bool beating, beat_again;
    bool beat_is_near; /* The timer has the short interval of a busy worker. */
    bool held;         /* An operator drained the worker, and may let it claim again. */
    bool reported;
    size_t reported_warm;
    bool draining, signed_off, drained;
};

/* Records that are sent together. */
struct batch {
    struct buffer records, marks;
    uint64_t excerpt_bytes;
    bool compiled;
    uint64_t number;            /* From 1, once it is sealed. */
    char digest[HASH_HEX_SIZE]; /* Of the pass's records up to its last, once it is sealed. */
    STAILQ_ENTRY(batch) link;
};

struct lease {
    struct claimer *claimer;
    TAILQ_ENTRY(lease) link;
    char job_id[JOB_ID_SIZE], token[TOKEN_SIZE];
    size_t beat_place; /* Where the reply to the heartbeat under way names it, or 0. */
    struct event *step;
    bool calling;      /* A fetch, post or end is under way. */
    unsigned failures; /* Of that call, while Redis answered heartbeats. */
    uint64_t failed_ms;

    struct buffer payload;
    uint64_t chunks, chunks_read, excerpt_bytes_used;
    struct arena arena;
    struct job job;
    struct assignment assignment;
    bool handed_over, stopped, others_wait;
    bool cancelled, closed; /* As Redis says. Nothing more can be stored for a closed lease. */

    STAILQ_HEAD(, batch) batches;
    struct batch *open_batch; /* The last of them, unless that is sealed. */
    uint64_t sealed_batches, post_due_ms;
    struct hasher *hasher;
    enum ended ended;
    const char *message;
    bool warm, excused, end_sent;
    const char *manifest_sha256; /* Or NULL. */
};

/* Opens a lease from lease_claim.lua's reply, and fetches its job. */
void lease_open(struct claimer *claimer, const char *token, const redisReply *claim);
/* Takes a heartbeat's word on the lease. */
void lease_hear(struct lease *lease, const char *word);
void lease_free(struct lease *lease);

/* Has the claimer look at what to do next. */
void claimer_wake(struct claimer *claimer);

#endif
