/* One WAIT at a time serves every write that was answered before it, so under load many share one
 * round trip to the replicas. It goes on the writes' own connection: if that breaks, they all fail,
 * and no write to one server is ever confirmed by another. */
#include "core/redis_keeper.h"

#include <errno.h>
#include <sys/queue.h>

#include "core/log.h"

struct write {
    STAILQ_ENTRY(write) next;
    struct redis_keeper *keeper;
    const struct redis_script *script;
    struct redis_args args;
    redisReply *reply;
    redis_reply_fn *done;
    void *arg;
};
STAILQ_HEAD(writes, write);

struct redis_keeper {
    struct redis *redis;
    uint64_t replicas, timeout_ms;
    struct writes unsent, answered; /* While either has one, a WAIT is under way. */
    bool waiting, marked;
    bool proven; /* The last WAIT on this connection succeeded. */
    bool warned;
};

static redisReply *reply_copy(const redisReply *reply)
{
    redisReply *copy = memory_new(1, sizeof(*copy));
    *copy = *reply;
    if (reply->str) {
        copy->str = memory_new(reply->len + 1, 1);
        memcpy(copy->str, reply->str, reply->len);
    }
    copy->element = reply->elements ? memory_new(reply->elements, sizeof(redisReply *)) : NULL;
    for (size_t i = 0; i < reply->elements; i++)
        copy->element[i] = reply_copy(reply->element[i]);
    return copy;
}

static void reply_free(redisReply *reply)
{
    if (!reply)
        return;
    for (size_t i = 0; i < reply->elements; i++)
        reply_free(reply->element[i]);
    free((void *)reply->element);
    free(reply->str);
    free(reply);
}

/* failure is NULL for a write that is kept. */
static void finish(struct write *write, const struct error *failure)
{
    if (write->done)
        write->done(failure ? NULL : write->reply, failure ? failure : &(struct error){0},
                    write->arg);
    reply_free(write->reply);
    buffer_free(&write->args.encoded);
    free(write);
}

static struct write *take_first(struct writes *writes)
{
    struct write *write = STAILQ_FIRST(writes);
    if (write)
        STAILQ_REMOVE_HEAD(writes, next);
    return write;
}

static void start_wait(struct redis_keeper *keeper);

static void ran_cb(const redisReply *reply, const struct error *err, void *arg)
{
    struct write *write = arg;
    if (!reply) {
        finish(write, err);
        return;
    }
    write->reply = reply_copy(reply);
    STAILQ_INSERT_TAIL(&write->keeper->answered, write, next);
    start_wait(write->keeper);
}

static void log_change(struct redis_keeper *keeper, const redisReply *reply,
                       const struct error *err)
{
    if (!redis_connected(keeper->redis) || keeper->warned != keeper->proven)
        return;
    keeper->warned = !keeper->proven;
    if (keeper->proven)
        log_fields(LOG_INFO, "replicas_available", NULL);
    else if (!reply || !keeper->marked)
        log_message(LOG_WARNING, "replicas_unavailable", "cannot wait for replicas: %s",
                    reply ? "Redis refused PUBLISH" : err->text);
    else
        log_message(LOG_WARNING, "replicas_unavailable",
                    "%ju answered in time, and redis.wait_replicas is %ju",
                    (uintmax_t)redis_number(reply), (uintmax_t)keeper->replicas);
}

static void waited_cb(const redisReply *reply, const struct error *err, void *arg)
{
    struct redis_keeper *keeper = arg;
    bool kept = keeper->marked && redis_number(reply) >= keeper->replicas;
    keeper->waiting = false;
    keeper->proven = kept;
    log_change(keeper, reply, err);

    struct writes answered = STAILQ_HEAD_INITIALIZER(answered);
    struct writes unsent = STAILQ_HEAD_INITIALIZER(unsent);
    STAILQ_CONCAT(&answered, &keeper->answered);
    STAILQ_CONCAT(&unsent, &keeper->unsent);
    const struct error unconfirmed = {.text = REDIS_UNCONFIRMED};
    const struct error not_tried = {.text = REDIS_NO_REPLICA};
    for (struct write *write; (write = take_first(&unsent));) {
        if (kept)
            redis_run(keeper->redis, write->script, &write->args, ran_cb, write);
        else
            finish(write, reply ? &not_tried : err);
    }
    const struct error *failure = reply ? &unconfirmed : err;
    for (struct write *write; (write = take_first(&answered));)
        finish(write, kept ? NULL : failure);
}

static void marked_cb(const redisReply *reply, const struct error *err, void *arg)
{
    (void)err;
    struct redis_keeper *keeper = arg;
    keeper->marked = reply;
}

/* WAIT covers only what its connection has written, and a repeated request writes nothing. So a
 * message goes first: replicas get it after all that came before, and even a full Redis takes it.
 */
static void start_wait(struct redis_keeper *keeper)
{
    if (keeper->waiting)
        return;
    keeper->waiting = true;
    struct redis_args args = {0};
    redis_add(&args, "PUBLISH");
    redis_add(&args, REDIS_PREFIX "replicas");
    redis_add(&args, "");
    redis_send(keeper->redis, &args, marked_cb, keeper);
    redis_add(&args, "WAIT");
    redis_add_number(&args, keeper->replicas);
    redis_add_number(&args, keeper->timeout_ms);
    redis_send_blocking(keeper->redis, &args, keeper->timeout_ms, waited_cb, keeper);
}

void redis_keeper_run(struct redis_keeper *keeper, const struct redis_script *script,
                      struct redis_args *args, bool look_first, redis_reply_fn *done, void *arg)
{
    struct write *write = memory_new(1, sizeof(*write));
    *write = (struct write){.keeper = keeper, .script = script, .done = done, .arg = arg};
    if (keeper->proven || !look_first) {
        redis_run(keeper->redis, script, args, ran_cb, write);
        return;
    }
    write->args = *args;
    *args = (struct redis_args){0};
    STAILQ_INSERT_TAIL(&keeper->unsent, write, next);
    start_wait(keeper);
}

void redis_keeper_doubt(struct redis_keeper *keeper)
{
    if (keeper)
        keeper->proven = false;
}

struct redis_keeper *redis_keeper_new(struct redis *redis, const struct config *config)
{
    uint64_t replicas = config_number(config, "redis.wait_replicas");
    if (replicas == 0)
        return NULL;
    struct redis_keeper *keeper = memory_new(1, sizeof(*keeper));
    *keeper = (struct redis_keeper){redis, replicas,
                                    .timeout_ms = config_number(config, "redis.wait_timeout_ms")};
    STAILQ_INIT(&keeper->unsent);
    STAILQ_INIT(&keeper->answered);
    return keeper;
}

void redis_keeper_free(struct redis_keeper *keeper)
{
    free(keeper);
}
