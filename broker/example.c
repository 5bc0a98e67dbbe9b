#include "broker/example.h"

#include <errno.h>

#include "broker/http.h"
#include "broker/result_json.h"
#include "core/hash.h"
#include "core/text.h"
#include "quotas/identify.h"
#include "quotas/records.h"
#include "quotas/storage.h"

extern const struct redis_script lua_example_read, lua_example_fits, lua_example_publish,
    lua_example_record_run, lua_example_delete, lua_example_list;

enum { QUOTA_RETRY_S = 3600, REVISION_SIZE = 17, JOB_COPIES = 4 };

struct step {
    struct request *request;
    struct example *out; /* Takes the reply's record, unless NULL. */
    const char *owner;
    bool changes; /* Answers in memory may be wrong afterwards. */
    bool kept;    /* It waits for replicas. */
    example_fn *done;
    void *arg;
};

static bool refused(struct request *request, const redisReply *reply, const struct error *failure)
{
    struct problem problem = {
        .status = 429, .code = "storage_quota", .retry_after_s = QUOTA_RETRY_S};
    int result = records_status(reply, failure, &problem.error);
    if (result == -EAGAIN || request->broker->stopping)
        request_refuse_unavailable(request);
    else if (result == -EDQUOT)
        request_refuse_problem(request, &problem);
    else if (result < 0)
        request_refuse_error(request, result, &problem.error);
    else
        return false;
    return true;
}

static void refuse_missing(struct request *request)
{
    request_refuse(request, 404, "not_found", "there is no such example");
}

static struct example decode(const redisReply *record, struct arena *arena)
{
    struct example example = {
        .id = arena_string(arena, redis_text(redis_field(record, "id"))),
        .owner = arena_string(arena, redis_text(redis_field(record, "owner"))),
        .name = arena_string(arena, redis_text(redis_field(record, "name"))),
        .language = arena_string(arena, redis_text(redis_field(record, "language"))),
        .cache = redis_number(redis_field(record, "cache")),
        .created_ms = redis_number(redis_field(record, "created_ms")),
        .job = arena_span(arena, redis_span(redis_field(record, "job"))),
        .result = arena_span(arena, redis_span(redis_field(record, "result"))),
        .verdict = arena_string(arena, redis_text(redis_field(record, "verdict"))),
        .image = arena_string(arena, redis_text(redis_field(record, "image"))),
        .checked_ms = redis_number(redis_field(record, "checked_ms")),
        .revision = arena_string(arena, redis_text(redis_field(record, "revision"))),
    };
    struct error ignored; /* Zero ceilings then refuse the job. */
    codec_decode(&limits_shape, redis_span(redis_field(record, "ceiling")), arena, &example.ceiling,
                 &ignored);
    return example;
}

/* A request of a few bytes brings a whole example into memory, so that counts as a body would. */
static bool reserve(struct request *request, const redisReply *record)
{
    return exchange_reserve(request->exchange,
                            JOB_COPIES * redis_span(redis_field(record, "job")).len +
                                redis_span(redis_field(record, "result")).len);
}

static void step_cb(const redisReply *reply, const struct error *failure, void *arg)
{
    struct step *step = arg;
    struct request *request = step->request;
    if (refused(request, reply, failure))
        return;
    if (step->changes)
        identifier_forget(request->broker->identifier);
    if (step->out && !reserve(request, redis_at(reply, 1))) {
        request_refuse(request, 503, "busy", "the broker has no room for this request now");
        return;
    }
    if (step->out)
        *step->out = decode(redis_at(reply, 1), &request->arena);
    if (step->out && step->owner && strcmp(step->owner, step->out->owner) != 0)
        refuse_missing(request);
    else
        step->done(request, step->arg);
}

static void run_step(const struct redis_script *script, struct redis_args *args, struct step step)
{
    struct step *copy = arena_new(&step.request->arena, 1, sizeof(*copy));
    *copy = step;
    if (step.kept)
        redis_run_kept(step.request->broker->redis, script, args, step_cb, copy);
    else
        redis_run(step.request->broker->redis, script, args, step_cb, copy);
}

/* Adds the id from the path, or refuses the request. */
static bool add_id(struct request *request, struct redis_args *args)
{
    if (!hash_is_hex(request->params[0], EXAMPLE_ID_DIGITS)) {
        refuse_missing(request);
        return false;
    }
    redis_add(args, request->params[0]);
    return true;
}

void example_read(struct request *request, const char *owner, struct example *out, example_fn *done,
                  void *arg)
{
    struct redis_args args = {0};
    if (add_id(request, &args))
        run_step(&lua_example_read, &args,
                 (struct step){request, .out = out, .owner = owner, .done = done, .arg = arg});
}

void example_delete(struct request *request, const char *owner, example_fn *done, void *arg)
{
    struct redis_args args = {0};
    if (!add_id(request, &args))
        return;
    redis_add(&args, owner);
    run_step(&lua_example_delete, &args,
             (struct step){request, .changes = true, .kept = true, .done = done, .arg = arg});
}

void example_check_quota(struct request *request, const struct example *example, example_fn *done,
                         void *arg)
{
    struct redis_args args = {0};
    redis_add(&args, example->id);
    redis_add(&args, example->owner);
    storage_add_limit(&args, &request->caller);
    redis_add_number(&args, example->job.len);
    run_step(&lua_example_fits, &args, (struct step){request, .done = done, .arg = arg});
}

bool example_is_stale(const struct example *example, const struct fleet_view *fleet)
{
    bool offered = false;
    for (size_t w = 0; w < fleet->worker_count; w++) {
        const struct worker_view *worker = &fleet->workers[w];
        for (size_t i = 0; i < worker->offer_count; i++) {
            if (strcmp(worker->offers[i].language, example->language) != 0)
                continue;
            if (span_equal(span_of(worker->offers[i].image), span_of(example->image)))
                return false;
            offered = true;
        }
    }
    return offered;
}

json_t *example_edit(const json_t *job, const json_t *edit)
{
    static const char *const inputs[] = {"stdin", "stdin_base64", "tests"};
    AUTO_JSON json_t *edited = json_copy((json_t *)job);
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        for (size_t j = 0; json_object_get(edit, inputs[i]) && j < COUNT_OF(inputs); j++)
            json_object_del(edited, inputs[j]);
    }
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)edit, name, value)
    {
        if (json_is_null(value))
            json_object_del(edited, name);
        else
            json_object_set(edited, name, value);
    }
    return json_equal(edited, job) ? NULL : json_incref(edited);
}

bool example_run_counts(const struct job_view *run)
{
    return run->state == JOB_DONE && run->pass_count > 0 && run->verdict != VERDICT_CANCELLED &&
           run->verdict != VERDICT_INTERNAL_ERROR;
}

json_t *example_result_json(const char *id, const struct job_view *run, bool cached)
{
    json_t *result = result_to_json(run, NULL);
    json_object_set_new(result, "id", json_null());
    json_object_set_new(result, "example", json_string(id));
    json_object_set_new(result, "cached", json_boolean(cached));
    return result;
}

static void add_run(struct redis_args *args, const char *id, const struct job_view *run)
{
    AUTO_BUFFER struct buffer text = {0};
    if (example_run_counts(run)) {
        AUTO_JSON json_t *result = example_result_json(id, run, true);
        json_add_to(&text, result, JSON_COMPACT);
    }
    char revision[REVISION_SIZE];
    hash_random_hex(revision, sizeof(revision));
    redis_add_span(args, buffer_span(&text));
    redis_add(args, verdict_names[run->verdict]);
    redis_add(args, run->pass_count ? run->passes[run->pass_count - 1].image : NULL);
    redis_add(args, revision);
}

void example_publish(struct request *request, const struct example *example,
                     const struct job_view *run, example_fn *done, void *arg)
{
    AUTO_BUFFER struct buffer ceiling = {0};
    codec_encode(&limits_shape, &example->ceiling, CODEC_WHOLE, &ceiling);
    struct redis_args args = {0};
    redis_add(&args, example->id);
    redis_add(&args, example->owner);
    storage_add_limit(&args, &request->caller);
    redis_add_span(&args, example->job);
    redis_add(&args, example->name);
    redis_add(&args, run->job.program.language);
    redis_add_number(&args, example->cache);
    redis_add_span(&args, buffer_span(&ceiling));
    add_run(&args, example->id, run);
    run_step(&lua_example_publish, &args,
             (struct step){request, .changes = true, .kept = true, .done = done, .arg = arg});
}

void example_record_run(struct request *request, const struct example *example, const char *after,
                        const struct job_view *run, example_fn *done, void *arg)
{
    struct redis_args args = {0};
    redis_add(&args, example->id);
    redis_add(&args, after);
    add_run(&args, example->id, run);
    run_step(&lua_example_record_run, &args,
             (struct step){request, .changes = true, .done = done, .arg = arg});
}

json_t *example_summary_json(const struct example *example)
{
    return json_pack("{so so so so sb so so sI sI}", "id", json_from_text(example->id), "name",
                     json_from_text(example->name[0] ? example->name : NULL), "owner",
                     json_from_text(example->owner), "language", json_from_text(example->language),
                     "cache", example->cache, "verdict", json_from_text(example->verdict), "image",
                     json_from_text(example->image), "created_ms", (json_int_t)example->created_ms,
                     "checked_ms", (json_int_t)example->checked_ms);
}

static void list_cb(const redisReply *reply, const struct error *failure, void *arg)
{
    struct request *request = arg;
    if (refused(request, reply, failure))
        return;
    json_t *examples = json_array();
    for (size_t i = 0; i < redis_count(redis_at(reply, 1)); i++) {
        struct example example = decode(redis_at(redis_at(reply, 1), i), &request->arena);
        json_array_append_new(examples, example_summary_json(&example));
    }
    request_reply_json(request, 200,
                       records_page_json("examples", examples, redis_number(redis_at(reply, 2))));
}

void example_answer_list(struct request *request, const char *owner, uint64_t offset)
{
    struct redis_args args = {0};
    redis_add(&args, owner);
    redis_add_number(&args, offset);
    redis_add_number(&args, EXAMPLE_PAGE);
    redis_run(request->broker->redis, &lua_example_list, &args, list_cb, request);
}

json_t *example_parse(struct span stored)
{
    return json_loadb((const char *)stored.data, stored.len, JSON_ALLOW_NUL, NULL);
}

struct loading {
    struct caller publisher;
    json_t *json;
    submit_loaded_fn *done;
    void *arg;
};

static void loaded_cb(struct request *request, const struct problem *problem,
                      struct parsed_job *parsed, void *arg)
{
    struct loading *loading = arg;
    json_decref(loading->json);
    loading->done(request, problem, parsed, loading->arg);
}

void example_load_job(struct request *request, const struct example *example,
                      submit_loaded_fn *done, void *arg)
{
    struct loading *loading = arena_new(&request->arena, 1, sizeof(*loading));
    *loading = (struct loading){
        /* Its sizes were checked when it was published. */
        .publisher = {.kind = CALLER_SERVICE,
                      .allowance = {.program_kb = UINT32_MAX,
                                    .tests = JOB_MAX_TESTS,
                                    .data_kb = UINT32_MAX,
                                    .ceiling = example->ceiling}},
        .json = example_parse(example->job),
        .done = done,
        .arg = arg,
    };
    text_copy(loading->publisher.id, sizeof(loading->publisher.id), example->owner);
    struct job_source source = {.json = loading->json, .caller = &loading->publisher};
    submit_load(request, &source, loaded_cb, loading);
}
