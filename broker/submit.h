/* The steps from a job's JSON to its result, for any route that runs jobs: load, enqueue, wait.
 * Each calls back exactly once, perhaps before it returns, and none answers the request, which must
 * stay unanswered until then. A callback gets either a problem or a value, and borrows it. */
#ifndef STOCKADE_BROKER_SUBMIT_H
#define STOCKADE_BROKER_SUBMIT_H

#include "broker/job_json.h"
#include "broker/request.h"

struct job_source {
    const json_t *json;          /* Must live until the callback. */
    const struct caller *caller; /* Whose ceilings apply. NULL: the request's caller. */
    const char *path;            /* Put before the names of fields, such as "jobs[3]"; or NULL. */
    bool in_batch;
    struct arena *arena; /* Takes the job. NULL: the request's arena. */
};

/* Finds the language, parses the job and checks its webhook. *parsed is in the source's arena. */
typedef void submit_loaded_fn(struct request *request, const struct problem *problem,
                              struct parsed_job *parsed, void *arg);
void submit_load(struct request *request, const struct job_source *source, submit_loaded_fn *done,
                 void *arg);

struct submit_options {
    const struct caller *caller; /* Who pays and owns the job. NULL: the request's caller. */
    const char *idempotency_key, *request_sha256; /* Both or neither. */
    const char *job_id; /* A fresh and unguessable one, or NULL to have one made. */
    unsigned sinks; /* Where the route will put the result: bits of enum sink (quotas/rules.h). */
};

/* Puts the job to the policy, gives it a fresh id, its owner, class and tier, and enqueues it; the
 * request gets rate-limit headers. options may be NULL. job_id is an earlier job's if repeated is
 * true. */
typedef void submit_queued_fn(struct request *request, const struct problem *problem,
                              const char *job_id, bool repeated, void *arg);
void submit_enqueue(struct request *request, const struct parsed_job *parsed,
                    const struct submit_options *options, submit_queued_fn *done, void *arg);

/* Gives the job once it is done, or as it is after wait_ms, or sooner if the client leaves or the
 * broker has too many waiters. owner is the caller id that the job must have, or NULL for any. */
typedef void submit_viewed_fn(struct request *request, const struct problem *problem,
                              const struct job_view *view, void *arg);
void submit_wait(struct request *request, const char *job_id, const char *owner, uint64_t wait_ms,
                 submit_viewed_fn *done, void *arg);

/* Reads ?wait=SECONDS, lowered to broker.max_wait_s. *wait_ms stays as it is if there is none. */
int submit_read_wait(struct request *request, uint64_t *wait_ms, struct error *err);
/* Reads Idempotency-Key into *options, with the hash of the request's JSON. */
int submit_read_idempotency(struct request *request, struct submit_options *options,
                            struct error *err);
/* The request's caller id, or NULL for an admin, who may see every job. For an episode's token it
 * stands for that episode's jobs alone. */
const char *submit_owner(const struct request *request);

/* Waits for a job just enqueued and answers: 200 with its result, or 202 with the job so far. */
void submit_answer(struct request *request, const char *job_id, uint64_t wait_ms);

#endif
