#include "broker/clearance.h"

#include "broker/views.h"
#include "quotas/policy.h"

static const struct queue_outcome refused = {
    QUEUE_FORBIDDEN, "classified", "the job is classified, and needs a key with clearance", 0};
static const struct queue_outcome unknown = {QUEUE_UNAVAILABLE, "unavailable",
                                             "the key's clearance could not be checked", 1};

struct reading {
    struct views *views;
    const char *job_id, *owner;
    bool cleared;
    queue_view_fn *done;
    void *arg;
};

static void view_cb(const struct queue_outcome *outcome, const struct job_view *view, void *arg)
{
    AUTO_FREE struct reading *reading = arg;
    if (view && view->job.classified && !reading->cleared)
        reading->done(&refused, NULL, reading->arg);
    else
        reading->done(outcome, view, reading->arg);
}

static void key_cb(const redisReply *reply, const struct error *err, void *arg)
{
    (void)err;
    struct reading *reading = arg;
    if (!reply) {
        view_cb(&unknown, NULL, reading);
        return;
    }
    reading->cleared =
        strcmp(redis_text(redis_at(reply, 0)), "1") == 0 && !*redis_text(redis_at(reply, 1));
    views_read(reading->views, reading->job_id, reading->owner, view_cb, reading);
}

void clearance_read_job(struct request *request, const char *job_id, const char *owner,
                        queue_view_fn *done, void *arg)
{
    struct reading *reading = memory_new(1, sizeof(*reading));
    *reading = (struct reading){request->broker->views, job_id, owner, false, done, arg};
    if (!request->caller.allowance.clearance || request->broker->stopping) {
        views_read(reading->views, job_id, owner, view_cb, reading);
        return;
    }
    /* Only a key can have clearance, and its caller's id names its record. */
    struct redis_args args = {0};
    redis_add(&args, "HMGET");
    redis_add_format(&args, REDIS_PREFIX "%s", request->caller.id);
    redis_add(&args, POLICY_OVERRIDES ".clearance");
    redis_add(&args, "revoked_ms");
    redis_send(request->broker->redis, &args, key_cb, reading);
}
