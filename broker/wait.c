/* The part of submit.h that waits for a job. */
#include <errno.h>
#include <event2/event.h>

#include "broker/clearance.h"
#include "broker/http.h"
#include "broker/result_json.h"
#include "broker/seats.h"
#include "broker/submit.h"
#include "core/clock.h"
#include "core/hash.h"

struct wait {
    struct request *request;
    const char *job_id, *owner;
    submit_viewed_fn *done;
    void *arg;
    struct queue_watch *watch; /* With timer and a seat, unless it does not wait at all. */
    struct event *timer;
    bool reading, stale; /* stale: news came while a read was under way. */
    bool seen;           /* The job is known to exist. */
    bool over;           /* The next read gives the answer, whatever it shows. */
};

static void finish(struct wait *wait, const struct queue_outcome *outcome,
                   const struct job_view *view)
{
    struct request *request = wait->request;
    if (wait->watch) {
        queue_unwatch(wait->watch);
        event_free(wait->timer);
        exchange_on_hurry(request->exchange, NULL, NULL);
        seats_leave(request->broker->seats, &request->caller);
    }
    struct problem problem;
    if (!view)
        problem_from_outcome(&problem, outcome);
    wait->done(request, view ? NULL : &problem, view, wait->arg);
}

static void look(struct wait *wait);

static void view_cb(const struct queue_outcome *outcome, const struct job_view *view, void *arg)
{
    struct wait *wait = arg;
    wait->reading = false;
    /* A wait outlasts a Redis that is briefly away: the watch calls when it is back. */
    bool open = view ? view->state != JOB_DONE : wait->seen && outcome->status == QUEUE_UNAVAILABLE;
    wait->seen = true;
    if (open && wait->stale)
        look(wait);
    else if (!open || wait->over)
        finish(wait, outcome, view);
}

static void look(struct wait *wait)
{
    wait->stale = wait->reading;
    if (wait->reading)
        return;
    wait->reading = true;
    clearance_read_job(wait->request, wait->job_id, wait->owner, view_cb, wait);
}

static void changed_cb(bool finished, void *arg)
{
    if (finished)
        look(arg);
}

static void hurry_cb(void *arg)
{
    struct wait *wait = arg;
    wait->over = true;
    look(wait);
}

static void timer_cb(int fd, short what, void *arg)
{
    (void)fd;
    (void)what;
    hurry_cb(arg);
}

static bool may_wait(struct request *request, const char *job_id)
{
    if (request->broker->stopping || exchange_is_hurried(request->exchange) ||
        !hash_is_hex(job_id, JOB_ID_SIZE - 1))
        return false;
    if (seats_take(request->broker->seats, &request->caller))
        return true;
    request_add_header(request, "Retry-After", "1");
    return false;
}

void submit_wait(struct request *request, const char *job_id, const char *owner, uint64_t wait_ms,
                 submit_viewed_fn *done, void *arg)
{
    struct wait *wait = arena_new(&request->arena, 1, sizeof(*wait));
    *wait = (struct wait){
        .request = request,
        .job_id = arena_string(&request->arena, job_id),
        .owner = arena_string(&request->arena, owner),
        .done = done,
        .arg = arg,
        .over = wait_ms == 0 || !may_wait(request, job_id),
    };
    if (!wait->over) {
        struct timeval delay = clock_timeval(wait_ms);
        wait->watch = queue_watch(request->broker->queue, job_id, changed_cb, wait);
        wait->timer = evtimer_new(request->broker->base, timer_cb, wait);
        evtimer_add(wait->timer, &delay);
        exchange_on_hurry(request->exchange, hurry_cb, wait);
        wait->seen = queue_just_admitted(request->broker->queue, job_id);
    }
    if (!wait->seen)
        look(wait);
}

int submit_read_wait(struct request *request, uint64_t *wait_ms, struct error *err)
{
    const char *text = request_query(request, "wait");
    if (!text)
        return 0;
    char *end = NULL;
    double seconds = strtod(text, &end);
    if (end == text || *end || text[strspn(text, "0123456789.")])
        return error_field(err, EINVAL, "wait", "must be a number of seconds, such as 30");
    double most = (double)config_number(request->broker->config, "broker.max_wait_s");
    *wait_ms = (uint64_t)(MIN(seconds, most) * 1000);
    return 0;
}

const char *submit_owner(const struct request *request)
{
    if (request->episode_owner)
        return request->episode_owner;
    return request->caller.kind == CALLER_ADMIN ? NULL : request->caller.id;
}

static void answer_cb(struct request *request, const struct problem *problem,
                      const struct job_view *view, void *job_id)
{
    if (view)
        request_reply_json(request, view->state == JOB_DONE ? 200 : 202,
                           result_to_json(view, &request->caller));
    else if (problem->status == 503) /* The job was accepted, so the caller must get its id. */
        request_reply_json(request, 202, json_pack("{ssss}", "id", job_id, "state", "queued"));
    else
        request_refuse_problem(request, problem);
}

void submit_answer(struct request *request, const char *job_id, uint64_t wait_ms)
{
    char *id = arena_string(&request->arena, job_id);
    request_drop_body(request);
    request_add_header(request, "Location", "/v1/jobs/%s", id);
    submit_wait(request, id, NULL, wait_ms, answer_cb, id);
}
