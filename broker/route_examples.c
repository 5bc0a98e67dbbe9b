/* What publishers do with examples: publish, recheck, list, read and delete. */
#include <errno.h>

#include "broker/example.h"
#include "broker/result_json.h"
#include "broker/routes.h"
#include "core/hash.h"
#include "quotas/records.h"
#include "quotas/rules.h"
#include "scheduler/suite.h"

/* One run of an example for its publisher. */
struct check {
    struct example example;
    bool is_new;
    struct parsed_job *parsed;
    const char *job_id;
    struct span answer;
};

static struct span keep_json(struct request *request, const json_t *json, size_t flags)
{
    AUTO_BUFFER struct buffer text = {0};
    json_add_to(&text, json, JSON_COMPACT | flags);
    return arena_span(&request->arena, buffer_span(&text));
}

static void stored_cb(struct request *request, void *arg)
{
    const struct check *check = arg;
    request_reply_bytes(request, check->is_new ? 201 : 200, "application/json", check->answer);
}

static void refuse_failed(struct request *request, const struct job_view *run)
{
    struct problem problem;
    problem_set(&problem, 422, "example_failed", "the example was not published: its verdict is %s",
                verdict_names[run->verdict]);
    request_audit(request, &problem);
    request_reply_json(request, problem.status,
                       json_pack("{soso}", "error", problem_to_json(&problem), "result",
                                 result_to_json(run, &request->caller)));
}

static void abandoned_cb(const struct queue_outcome *outcome, void *arg)
{
    (void)outcome;
    request_refuse(arg, 503, "example_not_run",
                   "the example's run did not end in time, and nothing was changed");
}

static void ran_cb(struct request *request, const struct problem *problem,
                   const struct job_view *run, void *arg)
{
    struct check *check = arg;
    if (problem) {
        request_refuse_problem(request, problem);
    } else if (request->broker->stopping) {
        request_refuse_unavailable(request);
    } else if (run->state != JOB_DONE) {
        queue_cancel(request->broker->queue, check->job_id, NULL, abandoned_cb, request);
    } else if (!example_run_counts(run)) {
        request_refuse(request, 503, "example_not_run", "the example could not be run: %s",
                       run->message ? run->message : verdict_names[run->verdict]);
    } else if (check->is_new && !verdict_passed(run->verdict)) {
        refuse_failed(request, run);
    } else {
        AUTO_JSON json_t *answer =
            json_pack("{ss sb so}", "id", check->example.id, "passed", verdict_passed(run->verdict),
                      "result", result_to_json(run, &request->caller));
        check->answer = keep_json(request, answer, 0);
        if (check->is_new)
            example_publish(request, &check->example, run, stored_cb, check);
        else
            example_record_run(request, &check->example, NULL, run, stored_cb, check);
    }
}

static void queued_cb(struct request *request, const struct problem *problem, const char *job_id,
                      bool repeated, void *arg)
{
    (void)repeated;
    struct check *check = arg;
    if (problem) {
        request_refuse_problem(request, problem);
        return;
    }
    check->job_id = arena_string(&request->arena, job_id);
    uint64_t wait_s = config_number(request->broker->config, "examples.check_wait_s");
    submit_wait(request, check->job_id, NULL, wait_s * 1000, ran_cb, check);
}

static void enqueue_cb(struct request *request, void *arg)
{
    struct check *check = arg;
    struct submit_options options = {.sinks = 1U << SINK_EXAMPLE |
                                              (check->example.cache ? 1U << SINK_CACHE : 0)};
    submit_enqueue(request, check->parsed, &options, queued_cb, check);
}

static bool has_hidden_test(const struct job *job)
{
    for (size_t i = 0; i < job->test_count; i++)
        if (job->tests[i].hidden)
            return true;
    return false;
}

static void loaded_cb(struct request *request, const struct problem *problem,
                      struct parsed_job *parsed, void *arg)
{
    struct check *check = arg;
    check->parsed = parsed;
    if (problem) {
        request_refuse_problem(request, problem);
    } else if (parsed->job.suite || tests_count_blobs(parsed->job.tests, parsed->job.test_count)) {
        request_refuse(request, 422, "invalid_field",
                       "an example must carry its own tests, since suites and blobs expire");
    } else if (check->is_new && has_hidden_test(&parsed->job)) {
        request_refuse(request, 422, "invalid_field",
                       "an example cannot have a hidden test, since its readers see all of it");
    } else if (check->is_new) {
        request_drop_body(request);
        example_check_quota(request, &check->example, enqueue_cb, check);
    } else {
        enqueue_cb(request, check);
    }
}

/* Takes the example's own fields out of the request, which leaves a job. The id is a hash of all
 * of it, so a site that publishes its examples on every build stores each once. */
static int read_example(struct request *request, struct example *example, struct error *err)
{
    struct fields in = {.json = request->json, .arena = &request->arena, .err = err};
    *example = (struct example){
        .owner = request->caller.id, .name = "", .ceiling = request->caller.allowance.ceiling};
    if (fields_flag(&in, "cache", &example->cache) < 0 ||
        fields_text(&in, "name", EXAMPLE_MAX_NAME_BYTES, &example->name) < 0)
        return -EINVAL;
    if (json_array_size(fields_get(&in, "datasets")))
        return fields_fail(&in, EACCES, "datasets",
                           "an example cannot have any: anyone may run it");
    if (fields_get(&in, "webhook"))
        return fields_fail(&in, EINVAL, "webhook", "an example cannot have one");
    json_object_del(request->json, "cache");
    json_object_del(request->json, "name");
    example->job = keep_json(request, request->json, JSON_SORT_KEYS);

    char hash[HASH_HEX_SIZE];
    const char *label =
        arena_format(&request->arena, "%s %d %s", example->owner, example->cache, example->name);
    hash_hmac_hex(span_of(label), example->job, hash);
    example->id = arena_format(&request->arena, "%.*s", EXAMPLE_ID_DIGITS, hash);
    return 0;
}

void route_example_publish(struct request *request)
{
    struct check *check = arena_new(&request->arena, 1, sizeof(*check));
    check->is_new = true;
    struct error err;
    int result = read_example(request, &check->example, &err);
    if (result < 0)
        request_refuse_error(request, result, &err);
    else
        submit_load(request, &(struct job_source){.json = request->json}, loaded_cb, check);
}

static void recheck_cb(struct request *request, void *arg)
{
    struct check *check = arg;
    example_load_job(request, &check->example, loaded_cb, check);
}

void route_example_recheck(struct request *request)
{
    struct check *check = arena_new(&request->arena, 1, sizeof(*check));
    example_read(request, submit_owner(request), &check->example, recheck_cb, check);
}

static void show_cb(struct request *request, void *arg)
{
    const struct example *example = arg;
    json_t *json = example_summary_json(example);
    json_object_set_new(json, "job", example_parse(example->job));
    json_object_set_new(json, "result", example_parse(example->result));
    request_reply_json(request, 200, json);
}

void route_example_get(struct request *request)
{
    struct example *example = arena_new(&request->arena, 1, sizeof(*example));
    example_read(request, submit_owner(request), example, show_cb, example);
}

static void deleted_cb(struct request *request, void *arg)
{
    (void)arg;
    request_reply_json(request, 200, json_pack("{sssb}", "id", request->params[0], "deleted", 1));
}

void route_example_delete(struct request *request)
{
    example_delete(request, submit_owner(request), deleted_cb, NULL);
}

void route_example_list(struct request *request)
{
    uint64_t offset;
    struct error err;
    int result = records_read_offset(request_query(request, "offset"), &offset, &err);
    if (result < 0)
        request_refuse_error(request, result, &err);
    else
        example_answer_list(request, submit_owner(request), offset);
}
