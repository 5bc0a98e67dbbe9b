/* The queue as a front end sees it. Every callback runs exactly once, from the event loop, and
 * borrows its arguments. Arguments are copied before a call returns. */
#ifndef STOCKADE_SCHEDULER_QUEUE_H
#define STOCKADE_SCHEDULER_QUEUE_H

#include "core/config.h"
#include "core/dataset.h"
#include "core/evidence.h"
#include "quotas/caller.h"

struct event_base;
struct queue;
struct redis;

enum queue_status {
    QUEUE_OK,
    QUEUE_NOT_FOUND,
    QUEUE_CONFLICT,       /* The idempotency key was used for another request. */
    QUEUE_OVER_ALLOWANCE, /* An allowance or a share is spent. */
    QUEUE_FORBIDDEN,      /* The caller was revoked or switched off in the meantime. */
    QUEUE_FULL,
    QUEUE_UNAVAILABLE, /* Redis is away or full, or a record cannot be read. */
};

struct queue_outcome {
    enum queue_status status;
    const char *code;    /* Unless OK: "daily_allowance", "queue_full"... */
    const char *message; /* Unless OK. */
    uint32_t retry_after_s;
};

/* Opens its own connections. Borrows base and config. */
int queue_new(struct queue **out, struct event_base *base, const struct config *config,
              struct error *err);
void queue_free(struct queue *queue); /* Fails what is pending first. */

/* Whether a webhook may go to url: http or https, to one of webhooks.allowed_hosts. -EINVAL, with
 * err->field "webhook". */
int webhook_url_check(const struct config *config, const char *url, struct error *err);

struct submission {
    const struct job *job; /* Valid, with a fresh id. */
    const struct caller *caller;
    const char *idempotency_key; /* Or NULL. It is the caller's own. */
    const char *request_sha256;  /* With a key: tells a repeat from a conflict. */
    const char *webhook_url;     /* Or NULL. Already allowed. */
};

struct admission {
    struct queue_outcome outcome;
    const char *job_id; /* The earlier job's, for a repeat. */
    bool repeated;
    struct usage usage;
};

/* Charges the allowance, checks the queue's bounds and enqueues, in one step. */
typedef void queue_admitted_fn(const struct admission *admission, void *arg);
void queue_submit(struct queue *queue, const struct submission *submission, queue_admitted_fn *done,
                  void *arg);

enum job_state { JOB_QUEUED, JOB_RUNNING, JOB_DONE };

struct test_view {
    /* id is always set, and verdict is the final word over all rounds (VERDICT_NONE while open).
     * A test that never ran has only those and a message. */
    struct test_evidence evidence;
    uint32_t pass; /* 0 if it never ran. */
};

struct webhook_view {
    const char *state; /* NULL without a webhook; else "pending", "delivered" or "failed". */
    uint32_t attempts;
    const char *last_error;
};

struct job_view {
    struct job job; /* Its outline: no source and no test data. */
    enum job_state state;
    enum verdict verdict; /* When done. */
    const char *message;  /* Such as that no worker has the language; or NULL. */
    uint64_t created_ms, finished_ms, queue_ms;
    const struct compile_evidence *compile; /* Or NULL. */
    struct test_view *tests;                /* job.test_count of them. */
    struct pass_evidence *passes;           /* The last has ENDED_NONE until it is reconciled. */
    size_t pass_count;
    struct webhook_view webhook;
};

/* view is NULL unless the status is OK. */
typedef void queue_view_fn(const struct queue_outcome *outcome, const struct job_view *view,
                           void *arg);
void queue_read(struct queue *queue, const char *job_id, queue_view_fn *done, void *arg);
/* The same for a process that has a connection and no queue. */
void queue_read_from(struct redis *redis, const char *job_id, queue_view_fn *done, void *arg);

/* A cheap look at many jobs, in the order of ids. */
struct job_summary {
    bool found;
    const char *caller;
    enum job_state state;
    enum verdict verdict;
    uint32_t tests, settled;
    bool classified;
};
typedef void queue_summaries_fn(const struct queue_outcome *outcome,
                                const struct job_summary *summaries, size_t count, void *arg);
void queue_summarize(struct queue *queue, struct texts ids, queue_summaries_fn *done, void *arg);

typedef void queue_done_fn(const struct queue_outcome *outcome, void *arg);
/* owner is the caller that the job must belong to, or NULL for any. Cancelling twice is OK. The
 * job ends soon afterwards. */
void queue_cancel(struct queue *queue, const char *job_id, const char *owner, queue_done_fn *done,
                  void *arg);
/* Cancels every waiting job of a caller. */
void queue_cancel_caller(struct queue *queue, const char *caller, queue_done_fn *done, void *arg);

/* Calls changed whenever the job may have changed, until unwatched (which is allowed from within
 * the callback). Watch first and read second. finished is true if the job has ended, or if news may
 * have been missed. */
struct queue_watch;
typedef void queue_changed_fn(bool finished, void *arg);
struct queue_watch *queue_watch(struct queue *queue, const char *job_id, queue_changed_fn *changed,
                                void *arg);
/* True only within the callback of queue_submit, and if a watch that starts now is sure to hear of
 * the job's end. Then there is no need to read the job first. */
bool queue_just_admitted(const struct queue *queue, const char *job_id);
void queue_unwatch(struct queue_watch *watch); /* Accepts NULL. */

/* A language that a worker offers. */
struct offer {
    const char *language, *version, *image;
    struct span yaml;
};

struct worker_view {
    const char *id, *tier, *runtime;
    struct texts tiers; /* All that it offers. Empty means tier alone. */
    uint32_t slots, busy;
    bool draining;
    const char *trouble; /* Why it claims nothing, or NULL. */
    struct offer *offers;
    size_t offer_count;
    struct datasets datasets; /* Known only to the worker itself. */
};

/* The live workers, and the size of the queue. */
struct fleet_view {
    struct worker_view *workers;
    size_t worker_count;
    uint64_t waiting, running, bytes;
};
typedef void queue_fleet_fn(const struct queue_outcome *outcome, const struct fleet_view *fleet,
                            void *arg);
void queue_fleet(struct queue *queue, queue_fleet_fn *done, void *arg);

#endif
