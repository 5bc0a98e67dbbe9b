/* The queue's connections, cancelling and summaries. */
#include "scheduler/queue_private.h"

extern const struct redis_script lua_queue_cancel, lua_queue_cancel_caller, lua_queue_summarize,
    lua_queue_submit, lua_queue_read;

enum { SUMMARY_BATCH = 500 };

int queue_new(struct queue **out, struct event_base *base, const struct config *config,
              struct error *err)
{
    *out = NULL;
    struct queue *queue = memory_new(1, sizeof(*queue));
    queue->base = base;
    queue->config = config;
    int result = redis_new(&queue->redis, base, config, err);
    queue->entrance = queue->redis;
    if (result == 0 && config_number(config, "redis.wait_replicas"))
        result = redis_new(&queue->entrance, base, config, err);
    if (result == 0)
        result = watches_new(&queue->watches, base, config, err);
    if (result < 0) {
        queue_free(queue);
        return result;
    }
    queue->submitting = gatherer_new(base, queue->entrance, &lua_queue_submit, redis_run_if_kept);
    queue->reading = gatherer_new(base, queue->redis, &lua_queue_read, redis_run);
    *out = queue;
    return 0;
}

void queue_free(struct queue *queue)
{
    if (!queue)
        return;
    queue->closing = true;
    gatherer_close(queue->submitting);
    gatherer_close(queue->reading);
    queue_fail_paused(queue);
    if (queue->entrance != queue->redis)
        redis_free(queue->entrance);
    queue->entrance = queue->redis;
    redis_free(queue->redis);
    gatherer_free(queue->submitting);
    gatherer_free(queue->reading);
    watches_free(queue->watches);
    free(queue);
}

/* Redis's own words stay out of the message, since they may name its address. */
struct queue_outcome queue_failure(const struct error *err)
{
    if (strstr(err->text, "OOM"))
        return (struct queue_outcome){QUEUE_UNAVAILABLE, "redis_full",
                                      "the queue's storage is full", 5};
    if (strcmp(err->text, REDIS_NO_REPLICA) == 0)
        return (struct queue_outcome){QUEUE_UNAVAILABLE, "redis_unavailable",
                                      "too few replicas of the queue's storage answer; this "
                                      "request queued and cost nothing",
                                      2};
    if (strcmp(err->text, REDIS_UNCONFIRMED) == 0)
        return (struct queue_outcome){QUEUE_UNAVAILABLE, "redis_unavailable",
                                      "too few replicas of the queue's storage confirmed the job, "
                                      "which may still run; send it again with the same "
                                      "Idempotency-Key",
                                      2};
    return (struct queue_outcome){QUEUE_UNAVAILABLE, "redis_unavailable",
                                  "the queue's storage does not answer", 1};
}

struct queue_outcome queue_outcome_of(const redisReply *reply, const struct error *err)
{
    if (!reply)
        return queue_failure(err);
    if (reply_says(reply, "missing"))
        return (struct queue_outcome){QUEUE_NOT_FOUND, "not_found",
                                      "there is no such job, or its result has expired", 0};
    if (reply_says(reply, "newer"))
        return (struct queue_outcome){QUEUE_UNAVAILABLE, "newer_format",
                                      "a newer version of Stockade stored this job; upgrade this "
                                      "broker",
                                      5};
    return (struct queue_outcome){.status = QUEUE_OK};
}

enum job_state queue_job_state(const char *phase, uint64_t passes)
{
    if (phase && strcmp(phase, "done") == 0)
        return JOB_DONE;
    return passes ? JOB_RUNNING : JOB_QUEUED;
}

struct cancel_call {
    struct queue *queue;
    queue_done_fn *done;
    void *arg;
    char *caller; /* Set when all of a caller's jobs are cancelled. */
};

static void cancel_some(struct cancel_call *call);

static void cancelled_cb(const redisReply *reply, const struct error *err, void *arg)
{
    struct cancel_call *call = arg;
    if (call->caller && redis_number(reply)) {
        cancel_some(call);
        return;
    }
    struct queue_outcome outcome = queue_outcome_of(reply, err);
    if (call->done)
        call->done(&outcome, call->arg);
    free(call->caller);
    free(call);
}

static void cancel_some(struct cancel_call *call)
{
    struct redis_args args = {0};
    redis_add(&args, call->caller);
    redis_run(call->queue->redis, &lua_queue_cancel_caller, &args, cancelled_cb, call);
}

const char *queue_plain_id(const char *job_id)
{
    return job_id[strspn(job_id, "0123456789abcdef")] ? "-" : job_id;
}

void queue_cancel(struct queue *queue, const char *job_id, const char *owner, queue_done_fn *done,
                  void *arg)
{
    struct cancel_call *call = memory_new(1, sizeof(*call));
    *call = (struct cancel_call){queue, done, arg, NULL};
    struct redis_args args = {0};
    redis_add(&args, queue_plain_id(job_id));
    redis_add(&args, owner);
    redis_run(queue->redis, &lua_queue_cancel, &args, cancelled_cb, call);
}

void queue_cancel_caller(struct queue *queue, const char *caller, queue_done_fn *done, void *arg)
{
    struct cancel_call *call = memory_new(1, sizeof(*call));
    *call = (struct cancel_call){queue, done, arg, memory_string(caller)};
    cancel_some(call);
}

struct summary_call {
    struct queue *queue;
    queue_summaries_fn *done;
    void *arg;
    struct arena arena;
    const char **ids;
    struct job_summary *summaries;
    size_t count, read;
};

static struct job_summary read_summary(const redisReply *row, struct arena *arena)
{
    if (!redis_count(row))
        return (struct job_summary){0};
    return (struct job_summary){
        .found = true,
        .caller = arena_string(arena, redis_text(redis_at(row, 0))),
        .state = queue_job_state(redis_text(redis_at(row, 1)), redis_number(redis_at(row, 2))),
        .verdict = (enum verdict)name_index(verdict_names, redis_text(redis_at(row, 3))),
        .tests = (uint32_t)redis_number(redis_at(row, 4)),
        .settled = (uint32_t)redis_number(redis_at(row, 5)),
        .classified = redis_number(redis_at(row, 6)),
    };
}

static void summarize_some(struct summary_call *call);

static void summarized_cb(const redisReply *reply, const struct error *err, void *arg)
{
    struct summary_call *call = arg;
    for (size_t i = 0; reply && i < SUMMARY_BATCH && call->read < call->count; i++)
        call->summaries[call->read++] = read_summary(redis_at(reply, i), &call->arena);
    if (reply && call->read < call->count) {
        summarize_some(call);
        return;
    }
    struct queue_outcome outcome = queue_outcome_of(reply, err);
    call->done(&outcome, reply ? call->summaries : NULL, reply ? call->count : 0, call->arg);
    arena_free(&call->arena);
    free(call);
}

static void summarize_some(struct summary_call *call)
{
    struct redis_args args = {0};
    for (size_t i = call->read; i < MIN(call->count, call->read + SUMMARY_BATCH); i++)
        redis_add(&args, call->ids[i]);
    redis_run(call->queue->redis, &lua_queue_summarize, &args, summarized_cb, call);
}

void queue_summarize(struct queue *queue, struct texts ids, queue_summaries_fn *done, void *arg)
{
    struct summary_call *call = memory_new(1, sizeof(*call));
    *call = (struct summary_call){.queue = queue, .done = done, .arg = arg, .count = ids.count};
    call->ids = arena_new(&call->arena, ids.count, sizeof(*call->ids));
    call->summaries = arena_new(&call->arena, ids.count, sizeof(*call->summaries));
    for (size_t i = 0; i < ids.count; i++)
        call->ids[i] = arena_string(&call->arena, queue_plain_id(ids.items[i]));
    summarize_some(call);
}
