/* POST /v1/examples/ID/run: what a reader's "Run" button calls. */
#include "broker/answers.h"
#include "broker/example.h"
#include "broker/routes.h"
#include "core/clock.h"
#include "quotas/identify.h"
#include "quotas/rules.h"

enum { DEFAULT_WAIT_MS = 30000 };

/* Owns the runs that renew cached results, so that they cost no reader anything and no reader can
 * see or cancel them. At most one per example is under way. */
static const struct caller renewer = {
    .id = "examples", .who = "examples", .kind = CALLER_SERVICE, .allowance = {.in_flight = 1000}};

struct reading {
    struct request *request;
    struct example example;
    uint64_t era, wait_ms;
    json_t *edited;         /* The reader's job, while it is being loaded. */
    struct arena job_arena; /* For that job, so that it is not held during the wait. */
    bool shared;            /* Another request started the renewing run. */
    struct span answer;
};

static bool refused(struct request *request, const struct problem *problem)
{
    if (problem)
        request_refuse_problem(request, problem);
    else if (request->broker->stopping)
        request_refuse_unavailable(request);
    else
        return false;
    return true;
}

static void own_queued_cb(struct request *request, const struct problem *problem,
                          const char *job_id, bool repeated, void *arg)
{
    (void)repeated;
    struct reading *reading = arg;
    arena_free(&reading->job_arena);
    if (!refused(request, problem))
        submit_answer(request, job_id, reading->wait_ms);
}

/* An edited example, or one that is not cached, is a job of the reader's own. */
static void own_loaded_cb(struct request *request, const struct problem *problem,
                          struct parsed_job *parsed, void *arg)
{
    struct reading *reading = arg;
    json_decref(reading->edited);
    if (problem)
        own_queued_cb(request, problem, NULL, false, reading);
    else
        submit_enqueue(request, parsed, NULL, own_queued_cb, reading);
}

static void refuse_not_renewed(struct request *request)
{
    request_refuse(request, 503, "example_not_run",
                   "the example is being run again for a new image: try again soon");
}

static void recorded_cb(struct request *request, void *arg)
{
    const struct reading *reading = arg;
    if (reading->answer.len)
        request_reply_bytes(request, 200, "application/json", reading->answer);
    else
        refuse_not_renewed(request);
}

static void renewed_cb(struct request *request, const struct problem *problem,
                       const struct job_view *run, void *arg)
{
    struct reading *reading = arg;
    if (refused(request, problem))
        return;
    if (run->state != JOB_DONE) {
        refuse_not_renewed(request); /* It runs on, and the next reader collects it. */
        return;
    }
    if (example_run_counts(run)) {
        AUTO_JSON json_t *result = example_result_json(reading->example.id, run, reading->shared);
        AUTO_BUFFER struct buffer text = {0};
        json_add_to(&text, result, JSON_COMPACT);
        reading->answer = arena_span(&request->arena, buffer_span(&text));
    }
    example_record_run(request, &reading->example, reading->example.revision, run, recorded_cb,
                       reading);
}

static void renewal_queued_cb(struct request *request, const struct problem *problem,
                              const char *job_id, bool repeated, void *arg)
{
    struct reading *reading = arg;
    reading->shared = repeated;
    if (!refused(request, problem))
        submit_wait(request, job_id, NULL, reading->wait_ms, renewed_cb, reading);
}

/* Whoever saw the same revision sends the same idempotency key, so on any broker they meet one
 * job. */
static void renewal_loaded_cb(struct request *request, const struct problem *problem,
                              struct parsed_job *parsed, void *arg)
{
    struct reading *reading = arg;
    if (refused(request, problem))
        return;
    const struct example *example = &reading->example;
    struct submit_options options = {
        .caller = &renewer,
        .sinks = 1U << SINK_EXAMPLE | 1U << SINK_CACHE,
        .idempotency_key = arena_format(&request->arena, "%s-%s", example->id, example->revision),
        .request_sha256 = example->id};
    submit_enqueue(request, parsed, &options, renewal_queued_cb, reading);
}

static void fleet_cb(const struct queue_outcome *outcome, const struct fleet_view *fleet, void *arg)
{
    struct reading *reading = arg;
    struct request *request = reading->request;
    const struct example *example = &reading->example;
    if (outcome->status != QUEUE_OK) {
        request_refuse_outcome(request, outcome);
    } else if (example_is_stale(example, fleet)) {
        example_load_job(request, example, renewal_loaded_cb, reading);
    } else {
        answers_put(request->broker->answers, example->id, example->result, reading->era,
                    clock_ms());
        request_reply_bytes(request, 200, "application/json", example->result);
    }
}

static void read_cb(struct request *request, void *arg)
{
    struct reading *reading = arg;
    if (json_object_size(request->json) > 0) {
        AUTO_JSON json_t *job = example_parse(reading->example.job);
        reading->edited = example_edit(job, request->json);
    }
    struct job_source source = {.json = reading->edited, .arena = &reading->job_arena};
    if (reading->edited)
        submit_load(request, &source, own_loaded_cb, reading);
    else if (!reading->example.cache)
        example_load_job(request, &reading->example, own_loaded_cb, reading);
    else
        queue_fleet(request->broker->queue, fleet_cb, reading);
}

bool route_example_shortcut(struct request *request)
{
    struct broker *broker = request->broker;
    uint64_t wait_ms;
    struct error err;
    if (submit_read_wait(request, &wait_ms, &err) < 0)
        return false;
    struct span answer = answers_get(broker->answers, request->params[0],
                                     identifier_era(broker->identifier), clock_ms());
    if (answer.len)
        request_reply_bytes(request, 200, "application/json", answer);
    return answer.len > 0;
}

void route_example_run(struct request *request)
{
    struct reading *reading = arena_new(&request->arena, 1, sizeof(*reading));
    *reading = (struct reading){.request = request,
                                .era = identifier_era(request->broker->identifier),
                                .wait_ms = DEFAULT_WAIT_MS};
    struct error err;
    int result = submit_read_wait(request, &reading->wait_ms, &err);
    if (result < 0)
        request_refuse_error(request, result, &err);
    else
        example_read(request, NULL, &reading->example, read_cb, reading);
}
