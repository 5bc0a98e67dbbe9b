/* What the files behind queue.h share. */
#ifndef STOCKADE_SCHEDULER_QUEUE_PRIVATE_H
#define STOCKADE_SCHEDULER_QUEUE_PRIVATE_H

#include <sys/queue.h>

#include "core/redis_gatherer.h"
#include "scheduler/queue.h"
#include "scheduler/replies.h"

struct queue {
    struct event_base *base;
    const struct config *config;
    struct redis *redis;
    /* For submissions: the same, unless they wait for replicas, which would hold up reads. */
    struct redis *entrance;
    struct gatherer *submitting, *reading;
    struct watches *watches;
    const char *just_admitted;       /* See queue_just_admitted. */
    LIST_HEAD(, submit_call) paused; /* Submissions that wait to be sent again. */
    bool closing;
};

/* For a command that got no reply. */
struct queue_outcome queue_failure(const struct error *err);
/* For a script's reply: "ok", "missing" or "newer", or NULL with err. */
struct queue_outcome queue_outcome_of(const redisReply *reply, const struct error *err);
enum job_state queue_job_state(const char *phase, uint64_t passes);
/* The id, or one that no job has unless it is hex digits: "ID:outline" must not name a key. */
const char *queue_plain_id(const char *job_id);

void queue_fail_paused(struct queue *queue);

int watches_new(struct watches **out, struct event_base *base, const struct config *config,
                struct error *err);
/* A moment in the stream of news, and whether the job's end may have been heard after it. */
uint64_t watches_now(const struct watches *watches);
bool watches_may_have_ended(const struct watches *watches, const char *job_id, uint64_t since);
void watches_free(struct watches *watches); /* Accepts NULL. */

#endif
