#include "core/redis_gatherer.h"

#include <errno.h>
#include <event2/event.h>

/* A run is sent as soon as it is this large, since Redis serves nobody else during one. */
enum { FULL_BYTES = 256 * 1024 };

struct call {
    struct redis_args args;
    redis_reply_fn *done;
    void *arg;
};

struct gathering {
    struct gatherer *gatherer;
    struct call calls[GATHERER_MAX_CALLS];
    size_t count, bytes;
};

struct gatherer {
    struct redis *redis;
    const struct redis_script *script;
    redis_run_fn *run;
    struct event *turn_over;
    struct gathering *open; /* Or NULL. */
    bool closed;
};

static void answer(const struct gatherer *gatherer, struct call *call, const redisReply *reply,
                   const struct error *err)
{
    struct error own;
    if (reply && reply->type == REDIS_REPLY_ERROR) {
        error_set(&own, EIO, "Redis refused %s: %s", gatherer->script->name, reply->str);
        reply = NULL;
        err = &own;
    }
    buffer_free(&call->args.encoded);
    call->done(reply, err, call->arg);
}

static void served_cb(const redisReply *replies, const struct error *err, void *arg)
{
    AUTO_FREE struct gathering *gathering = arg;
    size_t served = redis_count(replies);
    for (size_t i = 0; i < gathering->count; i++) {
        struct call *call = &gathering->calls[i];
        if (served && i >= served)
            gatherer_run(gathering->gatherer, &call->args, call->done, call->arg);
        else
            answer(gathering->gatherer, call, redis_at(replies, i), err);
    }
}

static void send_open(struct gatherer *gatherer)
{
    struct gathering *gathering = gatherer->open;
    if (!gathering)
        return;
    gatherer->open = NULL;
    struct redis_args args = {0};
    redis_add(&args, "--calls");
    for (size_t i = 0; i < gathering->count; i++) {
        const struct redis_args *own = &gathering->calls[i].args;
        redis_add_number(&args, own->count);
        buffer_add_span(&args.encoded, buffer_span(&own->encoded));
        args.count += own->count;
    }
    gatherer->run(gatherer->redis, gatherer->script, &args, served_cb, gathering);
}

static void turn_over_cb(evutil_socket_t fd, short what, void *arg)
{
    (void)fd, (void)what;
    send_open(arg);
}

struct gatherer *gatherer_new(struct event_base *base, struct redis *redis,
                              const struct redis_script *script, redis_run_fn *run)
{
    struct gatherer *gatherer = memory_new(1, sizeof(*gatherer));
    *gatherer = (struct gatherer){.redis = redis, .script = script, .run = run};
    gatherer->turn_over = evtimer_new(base, turn_over_cb, gatherer);
    return gatherer;
}

void gatherer_run(struct gatherer *gatherer, struct redis_args *args, redis_reply_fn *done,
                  void *arg)
{
    if (!gatherer->open) {
        gatherer->open = memory_new(1, sizeof(*gatherer->open));
        gatherer->open->gatherer = gatherer;
        event_active(gatherer->turn_over, EV_TIMEOUT, 0);
    }
    struct gathering *gathering = gatherer->open;
    gathering->calls[gathering->count++] = (struct call){*args, done, arg};
    gathering->bytes += args->encoded.len;
    *args = (struct redis_args){0};
    if (gatherer->closed || gathering->count == GATHERER_MAX_CALLS ||
        gathering->bytes >= FULL_BYTES)
        send_open(gatherer);
}

void gatherer_run_copy(struct gatherer *gatherer, const struct redis_args *args,
                       redis_reply_fn *done, void *arg)
{
    struct redis_args copy = {.count = args->count};
    buffer_add_span(&copy.encoded, buffer_span(&args->encoded));
    gatherer_run(gatherer, &copy, done, arg);
}

void gatherer_close(struct gatherer *gatherer)
{
    if (!gatherer)
        return;
    gatherer->closed = true;
    send_open(gatherer);
}

void gatherer_free(struct gatherer *gatherer)
{
    if (!gatherer)
        return;
    event_free(gatherer->turn_over);
    free(gatherer);
}
