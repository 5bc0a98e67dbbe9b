/* What the files behind queue.h share. */
#ifndef STOCKADE_SCHEDULER_QUEUE_PRIVATE_H
#define STOCKADE_SCHEDULER_QUEUE_PRIVATE_H

#include <sys/queue.h>

#include "scheduler/queue.h"
#include "scheduler/replies.h"

struct queue {
    struct event_base *base;
    const struct config *config;
    struct redis *redis;
    /* For submissions: the same, unless they wait for replicas, which would hold up reads. */
    struct redis *entrance;
    struct watches *watches;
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
void watches_free(struct watches *watches); /* Accepts NULL. */

#endif
