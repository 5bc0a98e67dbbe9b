#include "core/hash.h"
#include "core/json.h"
#include "quotas/allowance.h"
#include "scheduler/queue_private.h"
#include "scheduler/suite.h"
#include "scheduler/timer.h"

enum {
    PAYLOAD_CHUNK_BYTES = 256 * 1024,
    STAGED_CHUNK_MS = 60000,
    SUBMIT_RESENDS = 8,
};

struct submit_call {
    struct queue *queue;
    queue_admitted_fn *done;
    void *arg;
    struct redis_args args;
    unsigned resends_left;
    uint64_t sent_at; /* By watches_now. */
    struct event *pause;
    LIST_ENTRY(submit_call) link;
};

static void finish(struct submit_call *call, const struct admission *admission)
{
    call->done(admission, call->arg);
    if (call->pause)
        event_free(call->pause);
    buffer_free(&call->args.encoded);
    free(call);
}

static struct admission read_admission(const redisReply *reply)
{
    static const char *const statuses[] = {
        [QUEUE_OK] = "ok",
        [QUEUE_NOT_FOUND] = "missing",
        [QUEUE_CONFLICT] = "conflict",
        [QUEUE_OVER_ALLOWANCE] = "over_allowance",
        [QUEUE_FORBIDDEN] = "forbidden",
        [QUEUE_FULL] = "full",
        [QUEUE_UNAVAILABLE] = "unavailable",
        NULL,
    };
    struct admission admission = {
        .outcome.status = (enum queue_status)name_index(statuses, redis_text(redis_at(reply, 0))),
        .repeated = reply_says(reply, "repeated"),
        .usage = allowance_read_usage(redis_at(reply, redis_count(reply) - 1)),
    };
    if (admission.outcome.status == QUEUE_OK) {
        admission.job_id = redis_text(redis_at(reply, 1));
    } else {
        admission.outcome.code = redis_text(redis_at(reply, 1));
        admission.outcome.message = redis_text(redis_at(reply, 2));
        admission.outcome.retry_after_s = (uint32_t)redis_number(redis_at(reply, 3));
    }
    return admission;
}

static void resend_cb(evutil_socket_t fd, short what, void *arg);

/* When the connection broke under the script, the job may be in the queue. Asking again finds out,
 * since the script knows a job by its id. */
static void submitted_cb(const redisReply *reply, const struct error *err, void *arg)
{
    struct submit_call *call = arg;
    struct queue *queue = call->queue;
    if (reply) {
        struct admission admission = read_admission(reply);
        if (admission.job_id && !admission.repeated &&
            !watches_may_have_ended(queue->watches, admission.job_id, call->sent_at))
            queue->just_admitted = admission.job_id;
        finish(call, &admission);
        queue->just_admitted = NULL;
    } else if (queue->closing || redis_connected(queue->entrance) || !call->resends_left) {
        /* Even if this attempt was not made, the one before may have got in. */
        static const struct error unconfirmed = {.text = REDIS_UNCONFIRMED};
        if (call->pause && strcmp(err->text, REDIS_NO_REPLICA) == 0)
            err = &unconfirmed;
        finish(call, &(struct admission){.outcome = queue_failure(err)});
    } else {
        call->resends_left--;
        if (!call->pause)
            call->pause = evtimer_new(queue->base, resend_cb, call);
        LIST_INSERT_HEAD(&queue->paused, call, link);
        timer_start(call->pause, RETRY_MS);
    }
}

static void resend_cb(evutil_socket_t fd, short what, void *arg)
{
    (void)fd, (void)what;
    struct submit_call *call = arg;
    LIST_REMOVE(call, link);
    gatherer_run_copy(call->queue->submitting, &call->args, submitted_cb, call);
}

bool queue_just_admitted(const struct queue *queue, const char *job_id)
{
    return queue->just_admitted && strcmp(queue->just_admitted, job_id) == 0;
}

void queue_fail_paused(struct queue *queue)
{
    struct submit_call *call;
    while ((call = LIST_FIRST(&queue->paused))) {
        LIST_REMOVE(call, link);
        finish(call,
               &(struct admission){.outcome = queue_failure(&(struct error){.text = "closed"})});
    }
}

/* All chunks but the first go ahead of the script, which keeps or deletes them. Returns how many
 * there are in all. */
static size_t stage_chunks(struct queue *queue, const char *job_id, struct span payload)
{
    size_t chunk = 1;
    for (; chunk * PAYLOAD_CHUNK_BYTES < payload.len; chunk++) {
        struct redis_args args = {0};
        redis_add(&args, "SET");
        redis_add_format(&args, REDIS_PREFIX "job:%s:payload:%zu", job_id, chunk);
        redis_add_span(&args,
                       span_slice(payload, chunk * PAYLOAD_CHUNK_BYTES, PAYLOAD_CHUNK_BYTES));
        redis_add(&args, "PX");
        redis_add_number(&args, STAGED_CHUNK_MS);
        redis_send(queue->entrance, &args, NULL, NULL);
    }
    return chunk;
}

static json_int_t setting(const struct queue *queue, const char *name, json_int_t unit)
{
    return (json_int_t)config_number(queue->config, name) * unit;
}

/* The job holds these until it ends. A suite holds its own blobs. */
static void name_stored_data(json_t *request, const struct job *job)
{
    AUTO_BUFFER struct buffer blobs = {0};
    if (job->suite)
        json_object_set_new(request, "suite", json_string(job->suite));
    else
        tests_add_blob_ids(&blobs, job->tests, job->test_count);
    if (blobs.len)
        json_object_set_new(request, "blobs", json_string(buffer_text(&blobs)));
}

static void name_datasets(json_t *request, const struct job *job)
{
    AUTO_BUFFER struct buffer needs = {0};
    dataset_add_needs(&needs, job);
    if (needs.len)
        json_object_set_new(request, "needs", json_string(buffer_text(&needs)));
    if (job->classified)
        json_object_set_new(request, "classified", json_string("1"));
}

static void add_request(struct submit_call *call, const struct submission *submission, size_t bytes,
                        size_t chunks)
{
    const struct job *job = submission->job;
    const struct queue *queue = call->queue;
    bool anonymous = submission->caller->kind == CALLER_ANONYMOUS;
    bool keyed = submission->idempotency_key;
    char key_digest[HASH_HEX_SIZE];
    /* Episodes of one key must not meet each other's jobs, or the key's own. */
    if (keyed && job->episode)
        hash_hmac_hex(span_of(job->episode), span_of(submission->idempotency_key), key_digest);
    else if (keyed)
        hash_hex(span_of(submission->idempotency_key), key_digest);

    // clang-format off
    AUTO_JSON json_t *request = json_pack(
        "{ss ss ss ss ss* sI sI sI ss* ss* ss* ss* sI sI sI sI sI}",
        "id", job->id,
        "class", job_class_names[anonymous ? CLASS_ANONYMOUS : job->job_class],
        "tier", job->tier ? job->tier : "gvisor",
        "language", job->program.language,
        "checker", job->checker ? job->checker->program.language : NULL,
        "tests", (json_int_t)job->test_count,
        "bytes", (json_int_t)bytes,
        "chunks", (json_int_t)chunks,
        "retain", job->retain ? "1" : NULL,
        "webhook", submission->webhook_url,
        "idempotency", keyed ? key_digest : NULL,
        "request_sha256", keyed ? submission->request_sha256 : NULL,
        "max_jobs", setting(queue, "queue.max_jobs", 1),
        "max_bytes", setting(queue, "queue.max_mb", (json_int_t)MIB),
        "anonymous_percent", setting(queue, "queue.anonymous_percent", 1),
        "anonymous_life_ms", setting(queue, "queue.anonymous_life_s", 1000),
        "result_ttl_ms", setting(queue, "queue.result_ttl_s", 1000));
    // clang-format on
    json_object_set_new(request, "format", json_integer(job_record_format(job)));
    if (job->episode)
        json_object_set_new(request, "episode", json_string(job->episode));
    name_stored_data(request, job);
    name_datasets(request, job);
    AUTO_BUFFER struct buffer text = {0};
    json_add_to(&text, request, JSON_COMPACT);
    redis_add_span(&call->args, buffer_span(&text));
}

void queue_submit(struct queue *queue, const struct submission *submission, queue_admitted_fn *done,
                  void *arg)
{
    struct submit_call *call = memory_new(1, sizeof(*call));
    *call = (struct submit_call){.queue = queue, .done = done, .arg = arg};
    call->sent_at = watches_now(queue->watches);
    call->resends_left = redis_connected(queue->entrance) ? SUBMIT_RESENDS : 0;

    AUTO_BUFFER struct buffer outline = {0};
    AUTO_BUFFER struct buffer payload = {0};
    codec_encode(&job_shape, submission->job, CODEC_OUTLINE, &outline);
    codec_encode(&job_shape, submission->job, CODEC_WHOLE, &payload);
    size_t chunks = stage_chunks(queue, submission->job->id, buffer_span(&payload));

    add_request(call, submission, outline.len + payload.len, chunks);
    allowance_add_caller(&call->args, submission->caller);
    redis_add_span(&call->args, buffer_span(&outline));
    redis_add_span(&call->args, span_slice(buffer_span(&payload), 0, PAYLOAD_CHUNK_BYTES));
    gatherer_run_copy(queue->submitting, &call->args, submitted_cb, call);
}
