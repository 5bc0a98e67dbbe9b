/* POST /v1/batches and GET /v1/batches/ID. A batch is only a list of ordinary jobs: each entry is
 * admitted or refused by itself. Its record is described in lua/batch_save.lua. */
#include <errno.h>

#include "broker/result_json.h"
#include "broker/routes.h"
#include "broker/submit.h"
#include "core/hash.h"
#include "core/text.h"

enum {
    BATCH_FORMAT = 1,
    BATCH_ID_SIZE = 33,
    MAX_UNDER_WAY = 128, /* Entries of one batch that Redis has not answered yet. */
    /* A batch with no job cost its caller nothing, so it is not kept for long. */
    EMPTY_BATCH_TTL_S = 60,
};

extern const struct redis_script lua_batch_save;

struct batch {
    struct request *request;
    char id[BATCH_ID_SIZE];
    struct submit_options options; /* The whole request's. */
    size_t count, next;
    json_t *entries;        /* The answer's. */
    struct arena job_arena; /* For the entry in hand. */
    size_t under_way;
    bool looping, loading;
    bool suite_under_way; /* An entry with a suite is far larger than its part of the request. */
    bool halted; /* Redis is away: the other entries get halt without each waiting to find out. */
    struct problem halt;
};

struct entry {
    struct batch *batch;
    size_t index;
    const char *language; /* For the audit line of its refusal. */
    bool has_suite;
};

static void saved_cb(const redisReply *reply, const struct error *err, void *arg)
{
    (void)err;
    struct batch *batch = arg;
    /* The jobs are queued whether or not the record was kept, so their ids must go out. */
    if (reply)
        request_add_header(batch->request, "Location", "/v1/batches/%s", batch->id);
    request_reply_json(
        batch->request, 202,
        json_pack("{ss?so}", "id", reply ? batch->id : NULL, "jobs", batch->entries));
}

static void save(struct batch *batch)
{
    struct request *request = batch->request;
    request_drop_body(request);
    if (request->broker->stopping) {
        saved_cb(NULL, NULL, batch);
        return;
    }
    bool any = false;
    for (size_t i = 0; i < batch->count; i++)
        any |= json_text_at(json_array_get(batch->entries, i), "id") != NULL;
    uint64_t ttl_s = config_number(request->broker->config, "broker.batch_ttl_s");

    struct redis_args args = {0};
    redis_add(&args, batch->id);
    redis_add_number(&args, BATCH_FORMAT);
    redis_add(&args, request->caller.id);
    redis_add(&args, batch->options.request_sha256);
    redis_add_number(&args, batch->count);
    redis_add_number(&args, any ? ttl_s : MIN(ttl_s, EMPTY_BATCH_TTL_S));
    for (size_t i = 0; i < batch->count; i++) {
        const char *job_id = json_text_at(json_array_get(batch->entries, i), "id");
        if (job_id) {
            redis_add_number(&args, i);
            redis_add(&args, job_id);
        }
    }
    redis_run_kept(request->broker->redis, &lua_batch_save, &args, saved_cb, batch);
}

static void admit_entries(struct batch *batch);

static void queued_cb(struct request *request, const struct problem *problem, const char *job_id,
                      bool repeated, void *arg)
{
    (void)repeated;
    const struct entry *queued = arg;
    struct batch *batch = queued->batch;
    json_t *entry = NULL;
    if (problem) {
        json_t *error = problem_to_json(problem);
        json_object_set_new(error, "status", json_integer(problem->status));
        entry = json_pack("{so}", "error", error);
        const char *in_hand = request->language;
        request->language = queued->language;
        request_audit(request, problem);
        request->language = in_hand;
        if (!batch->halted && strcmp(problem->code, "redis_unavailable") == 0) {
            batch->halted = true;
            batch->halt = *problem;
        }
    } else {
        entry = json_pack("{ss}", "id", job_id);
    }
    json_array_set_new(batch->entries, queued->index, entry);
    batch->under_way--;
    batch->suite_under_way &= !queued->has_suite;
    admit_entries(batch);
}

static void loaded_cb(struct request *request, const struct problem *problem,
                      struct parsed_job *parsed, void *arg)
{
    struct batch *batch = arg;
    struct entry *entry = arena_new(&request->arena, 1, sizeof(*entry));
    *entry = (struct entry){batch, batch->next++, request->language, parsed && parsed->job.suite};
    batch->under_way++;
    batch->suite_under_way = entry->has_suite;
    /* Each entry has a key of its own, so a repeat finds the jobs that got in and retries the rest.
     * No header can hold the line break, so no single job has the same key. */
    struct submit_options options = batch->options;
    if (options.idempotency_key)
        options.idempotency_key =
            arena_format(&batch->job_arena, "%s\n%zu", batch->id, entry->index);
    if (problem || batch->halted)
        queued_cb(request, problem ? problem : &batch->halt, NULL, false, entry);
    else
        submit_enqueue(request, parsed, &options, queued_cb, entry);
    arena_free(&batch->job_arena);
    batch->loading = false;
    admit_entries(batch);
}

/* Entries are loaded one at a time and reach Redis in order, without waiting for earlier answers.
 * It loops, since an entry may be loaded before the call returns. */
static void admit_entries(struct batch *batch)
{
    if (batch->looping)
        return;
    batch->looping = true;
    while (!batch->loading && !batch->suite_under_way && batch->under_way < MAX_UNDER_WAY &&
           batch->next < batch->count) {
        batch->loading = true;
        struct job_source source = {
            .json = json_array_get(json_object_get(batch->request->json, "jobs"), batch->next),
            .path = arena_format(&batch->job_arena, "jobs[%zu]", batch->next),
            .in_batch = true,
            .arena = &batch->job_arena,
        };
        submit_load(batch->request, &source, loaded_cb, batch);
    }
    batch->looping = false;
    if (!batch->loading && !batch->under_way)
        save(batch);
}

static void begin(struct batch *batch)
{
    batch->entries = json_array();
    for (size_t i = 0; i < batch->count; i++)
        json_array_append_new(batch->entries, json_null());
    admit_entries(batch);
}

static void read_record(struct request *request, const char *id, redis_reply_fn *done, void *arg)
{
    struct redis_args args = {0};
    redis_add(&args, "HGETALL");
    redis_add_format(&args, REDIS_PREFIX "batch:%s", id);
    redis_send(request->broker->redis, &args, done, arg);
}

static void earlier_cb(const redisReply *reply, const struct error *err, void *arg)
{
    (void)err;
    struct batch *batch = arg;
    struct span earlier = redis_span(redis_field(reply, "request"));
    if (!reply)
        request_refuse_unavailable(batch->request);
    else if (earlier.len && !span_equal(earlier, span_of(batch->options.request_sha256)))
        request_refuse(batch->request, 409, "idempotency_conflict",
                       "this Idempotency-Key was used for another batch");
    else
        begin(batch);
}

static int read_envelope(struct batch *batch, struct error *err)
{
    static const char *const names[] = {"jobs", NULL};
    struct request *request = batch->request;
    struct fields in = {.json = request->json, .arena = &request->arena, .err = err};
    size_t max_count = config_number(request->broker->config, "broker.max_batch_jobs");
    if (fields_only(&in, names) < 0 || fields_require(&in, "jobs") < 0 ||
        fields_list(&in, "jobs", max_count, &batch->count) < 0)
        return -EINVAL;
    if (batch->count == 0)
        return fields_fail(&in, EINVAL, "jobs", "must not be empty");
    return submit_read_idempotency(request, &batch->options, err);
}

void route_batch_submit(struct request *request)
{
    struct batch *batch = arena_new(&request->arena, 1, sizeof(*batch));
    batch->request = request;
    struct error err = {0};
    int result = read_envelope(batch, &err);
    if (result < 0) {
        request_refuse_error(request, result, &err);
    } else if (batch->options.idempotency_key) {
        char digest[HASH_HEX_SIZE];
        hash_hmac_hex(span_of(request->caller.id), span_of(batch->options.idempotency_key), digest);
        text_copy(batch->id, sizeof(batch->id), digest);
        read_record(request, batch->id, earlier_cb, batch);
    } else {
        hash_random_hex(batch->id, sizeof(batch->id));
        begin(batch);
    }
}

struct progress {
    struct request *request;
    size_t count;
    const char **job_ids; /* For each entry; NULL where it was refused. */
};

static json_t *summary_json(const char *job_id, const struct job_summary *summary, bool cleared)
{
    if (!job_id || !summary->found)
        return json_pack("{ss?ss}", "id", job_id, "state", job_id ? "expired" : "refused");
    if (summary->classified && !cleared)
        return json_pack("{sssssn}", "id", job_id, "state", job_state_words[summary->state],
                         "verdict");
    return json_pack("{ssssss?sIsI}", "id", job_id, "state", job_state_words[summary->state],
                     "verdict", summary->state == JOB_DONE ? verdict_names[summary->verdict] : NULL,
                     "tests", (json_int_t)summary->tests, "settled", (json_int_t)summary->settled);
}

static void summaries_cb(const struct queue_outcome *outcome, const struct job_summary *summaries,
                         size_t count, void *arg)
{
    const struct progress *progress = arg;
    struct request *request = progress->request;
    if (outcome->status != QUEUE_OK) {
        request_refuse_outcome(request, outcome);
        return;
    }
    json_t *counts =
        json_pack("{sisisisisi}", "queued", 0, "running", 0, "done", 0, "refused", 0, "expired", 0);
    json_t *jobs = json_array();
    for (size_t i = 0, at = 0; i < progress->count; i++) {
        const char *job_id = at < count ? progress->job_ids[i] : NULL;
        json_t *entry = summary_json(job_id, job_id ? &summaries[at++] : NULL,
                                     request->caller.allowance.clearance);
        json_t *counter = json_object_get(counts, json_text_at(entry, "state"));
        json_integer_set(counter, json_integer_value(counter) + 1);
        json_array_append_new(jobs, entry);
    }
    bool open = json_integer_value(json_object_get(counts, "queued")) ||
                json_integer_value(json_object_get(counts, "running"));
    request_reply_json(request, 200,
                       json_pack("{sssssIsoso}", "id", request->params[0], "state",
                                 open ? "running" : "done", "total", (json_int_t)progress->count,
                                 "counts", counts, "jobs", jobs));
}

static void summarize(struct request *request, const redisReply *record)
{
    struct progress *progress = arena_new(&request->arena, 1, sizeof(*progress));
    progress->request = request;
    progress->count = MIN(redis_number(redis_field(record, "count")), UINT16_MAX);
    progress->job_ids = arena_new(&request->arena, progress->count, sizeof(*progress->job_ids));
    for (size_t at = 0; at < redis_count(record); at += 2) {
        uint64_t index = 0;
        if (text_to_number(redis_span(redis_at(record, at)), UINT16_MAX, &index) &&
            index < progress->count)
            progress->job_ids[index] =
                arena_string(&request->arena, redis_text(redis_at(record, at + 1)));
    }
    const char **ids = arena_new(&request->arena, progress->count, sizeof(*ids));
    size_t count = 0;
    for (size_t i = 0; i < progress->count; i++)
        if (progress->job_ids[i])
            ids[count++] = progress->job_ids[i];
    if (count)
        queue_summarize(request->broker->queue, (struct texts){ids, count}, summaries_cb, progress);
    else
        summaries_cb(&(struct queue_outcome){.status = QUEUE_OK}, NULL, 0, progress);
}

static void refuse_unknown(struct request *request)
{
    request_refuse(request, 404, "not_found", "there is no such batch, or it has expired");
}

static void record_cb(const redisReply *reply, const struct error *err, void *arg)
{
    (void)err;
    struct request *request = arg;
    const char *owner = submit_owner(request);
    if (!reply || request->broker->stopping)
        request_refuse_unavailable(request);
    else if (redis_count(reply) == 0 ||
             (owner && !span_equal(redis_span(redis_field(reply, "owner")), span_of(owner))))
        refuse_unknown(request);
    else if (redis_number(redis_field(reply, "format")) != BATCH_FORMAT)
        request_refuse(request, 503, "newer_format", "the batch was stored by a newer Stockade");
    else
        summarize(request, reply);
}

void route_batch_get(struct request *request)
{
    if (hash_is_hex(request->params[0], BATCH_ID_SIZE - 1))
        read_record(request, request->params[0], record_cb, request);
    else
        refuse_unknown(request);
}
