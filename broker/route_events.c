/* GET /v1/jobs/ID/events. Nothing is queued for a slow reader: a stream remembers what it has sent,
 * and looks at the job again when there is both news and room. */
#include <event2/event.h>

#include "broker/clearance.h"
#include "broker/http.h"
#include "broker/result_json.h"
#include "broker/routes.h"
#include "broker/seats.h"
#include "broker/submit.h"
#include "broker/views.h"
#include "core/clock.h"
#include "core/hash.h"

enum {
    BACKLOG_BYTES = 256 * 1024,
    /* A look reads the whole job, so the pause after it grows with the job. */
    PAUSE_MS = 20,
    TESTS_PER_PAUSE_MS = 4,
    RETRY_MS = 1000,
};

struct stream {
    struct request *request;
    struct queue_watch *watch;
    struct event *pause, *keep_alive;
    bool started, reading, news, hurried;
    const char *state, *message; /* As last sent. */
    bool *sent;                  /* For each test. */
};

static void release(struct stream *stream)
{
    struct request *request = stream->request;
    queue_unwatch(stream->watch);
    event_free(stream->pause);
    event_free(stream->keep_alive);
    exchange_on_hurry(request->exchange, NULL, NULL);
    seats_leave(request->broker->seats, &request->caller);
}

static void end(struct stream *stream)
{
    release(stream);
    request_end_stream(stream->request);
}

/* Takes over data. Compact JSON has no line break, so no text can end the event early. */
static void send_event(struct stream *stream, const char *name, json_t *data)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_format(&text, "event: %s\ndata: ", name);
    json_add_to(&text, data, JSON_COMPACT);
    json_decref(data);
    buffer_add_text(&text, "\n\n");
    exchange_stream_write(stream->request->exchange, buffer_span(&text));
}

static bool has_room(const struct stream *stream)
{
    return exchange_stream_backlog(stream->request->exchange) < BACKLOG_BYTES;
}

static void send_state(struct stream *stream, const struct job_view *view)
{
    const char *state = job_state_words[view->state];
    const char *message = result_message(view, &stream->request->caller);
    if (state == stream->state && span_equal(span_of(message), span_of(stream->message)))
        return;
    stream->state = state;
    stream->message = arena_string(&stream->request->arena, message);
    send_event(stream, "state",
               json_pack("{ssssso}", "id", view->job.id, "state", state, "message",
                         json_from_text(message)));
}

/* False if some had to wait for room. */
static bool send_tests(struct stream *stream, const struct job_view *view)
{
    AUTO_ARENA struct arena arena = {0};
    struct score score = score_job(view, &arena);
    for (size_t i = 0; i < view->job.test_count; i++) {
        if (stream->sent[i] || view->tests[i].evidence.verdict == VERDICT_NONE)
            continue;
        if (!has_room(stream))
            return false;
        stream->sent[i] = true;
        send_event(stream, "test", result_test_to_json(view, &score, i, &stream->request->caller));
    }
    return true;
}

static void pause_for(struct stream *stream, uint64_t ms)
{
    struct timeval delay = clock_timeval(ms);
    evtimer_add(stream->pause, &delay);
}

static void view_cb(const struct queue_outcome *outcome, const struct job_view *view, void *arg);

static void look_if_due(void *arg)
{
    struct stream *stream = arg;
    struct request *request = stream->request;
    if (!stream->news || stream->reading || evtimer_pending(stream->pause, NULL) ||
        !has_room(stream))
        return;
    stream->news = false;
    stream->reading = true;
    clearance_read_job(request, request->params[0], submit_owner(request), view_cb, stream);
}

static void start(struct stream *stream, const struct job_view *view)
{
    struct request *request = stream->request;
    stream->started = true;
    stream->sent = arena_new(&request->arena, view->job.test_count, sizeof(*stream->sent));
    request_add_header(request, "X-Accel-Buffering", "no");
    exchange_stream_start(request->exchange, "text/event-stream", look_if_due, stream);
    struct timeval interval =
        clock_timeval(config_number(request->broker->config, "broker.keep_alive_s") * 1000);
    evtimer_add(stream->keep_alive, &interval);
}

static void read_failed(struct stream *stream, const struct queue_outcome *outcome)
{
    struct problem problem;
    problem_from_outcome(&problem, outcome);
    if (!stream->started) {
        release(stream);
        request_refuse_problem(stream->request, &problem);
    } else if (outcome->status == QUEUE_UNAVAILABLE && !stream->hurried) {
        stream->news = true;
        pause_for(stream, RETRY_MS);
    } else {
        send_event(stream, "error", json_pack("{so}", "error", problem_to_json(&problem)));
        end(stream);
    }
}

static void view_cb(const struct queue_outcome *outcome, const struct job_view *view, void *arg)
{
    struct stream *stream = arg;
    stream->reading = false;
    if (!view) {
        read_failed(stream, outcome);
        return;
    }
    if (!stream->started)
        start(stream, view);
    bool done = view->state == JOB_DONE;
    if (!done)
        send_state(stream, view);
    bool caught_up = send_tests(stream, view);
    if (done && caught_up) {
        send_state(stream, view);
        send_event(stream, "done", result_to_json(view, &stream->request->caller));
    }
    if ((done && caught_up) || stream->hurried) {
        end(stream);
        return;
    }
    stream->news |= !caught_up;
    pause_for(stream, PAUSE_MS + view->job.test_count / TESTS_PER_PAUSE_MS);
}

static void changed_cb(bool finished, void *arg)
{
    struct stream *stream = arg;
    stream->news = true;
    if (finished)
        evtimer_del(stream->pause);
    look_if_due(stream);
}

static void pause_cb(int fd, short what, void *arg)
{
    (void)fd;
    (void)what;
    look_if_due(arg);
}

static void keep_alive_cb(int fd, short what, void *arg)
{
    (void)fd;
    (void)what;
    struct stream *stream = arg;
    if (exchange_stream_backlog(stream->request->exchange) == 0)
        exchange_stream_write(stream->request->exchange, span_of(": keep-alive\n\n"));
}

static void hurry_cb(void *arg)
{
    struct stream *stream = arg;
    stream->hurried = true;
    if (!stream->reading)
        end(stream);
}

void route_job_events(struct request *request)
{
    struct broker *broker = request->broker;
    if (!hash_is_hex(request->params[0], JOB_ID_SIZE - 1)) {
        request_refuse_outcome(request, &views_not_found);
        return;
    }
    if (!seats_take(broker->seats, &request->caller)) {
        request_refuse(request, 429, "too_many_waiters",
                       "too many requests are waiting for jobs or streaming their events");
        return;
    }
    struct stream *stream = arena_new(&request->arena, 1, sizeof(*stream));
    *stream = (struct stream){
        .request = request,
        .watch = queue_watch(broker->queue, request->params[0], changed_cb, stream),
        .pause = evtimer_new(broker->base, pause_cb, stream),
        .keep_alive = event_new(broker->base, -1, EV_PERSIST, keep_alive_cb, stream),
        .hurried = exchange_is_hurried(request->exchange),
        .news = true,
    };
    exchange_on_hurry(request->exchange, hurry_cb, stream);
    look_if_due(stream);
}
