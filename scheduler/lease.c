/* One pass: fetch its job, hand it to the worker, post its evidence, end it. A lease has one
 * command under way at a time, and sends it again until Redis answers. */
#include <errno.h>

#include "core/log.h"
#include "core/text.h"
#include "scheduler/lease_private.h"
#include "scheduler/records.h"
#include "scheduler/timer.h"

enum {
    BATCH_BYTES = 256 * 1024,
    MAX_FAILURES = 12,
    POST_EVERY_MS = 50, /* A call costs Redis far more than a test's record does. */
};
enum {
    AT_JOB = 1,
    AT_ROUND,
    AT_PASS,
    AT_CHUNKS,
    AT_TESTS,
    AT_COMPILED,
    AT_STARVED,
    AT_EXCERPT_BYTES,
    AT_SHARE,
};

static void drop_first_batch(struct lease *lease)
{
    struct batch *batch = STAILQ_FIRST(&lease->batches);
    STAILQ_REMOVE_HEAD(&lease->batches, link);
    if (lease->open_batch == batch)
        lease->open_batch = NULL;
    buffer_free(&batch->records);
    buffer_free(&batch->marks);
    free(batch);
}

void lease_free(struct lease *lease)
{
    TAILQ_REMOVE(&lease->claimer->leases, lease, link);
    lease->claimer->lease_count--;
    while (!STAILQ_EMPTY(&lease->batches))
        drop_first_batch(lease);
    event_free(lease->step);
    hasher_free(lease->hasher);
    buffer_free(&lease->payload);
    arena_free(&lease->arena);
    free(lease);
}

static void seal_batch(struct lease *lease)
{
    lease->open_batch->number = ++lease->sealed_batches;
    hasher_hex(lease->hasher, lease->open_batch->digest);
    lease->open_batch = NULL;
}

/* A call that keeps failing while heartbeats get through would hold the job for ever. The lease is
 * let go, and a scheduler reaps it. */
static void count_failure(struct lease *lease, const struct error *err)
{
    lease->failures += lease->claimer->heard_ms > lease->failed_ms;
    lease->failed_ms = clock_ms();
    if (lease->failures < MAX_FAILURES)
        return;
    log_message(LOG_ERROR, "lease_given_up", "job %s: %s", lease->job_id, err->text);
    lease->closed = true;
}

/* Returns whether the call was answered; otherwise it is made again after a pause. */
static bool call_returned(struct lease *lease, const redisReply *reply, const struct error *err)
{
    lease->calling = false;
    if (reply) {
        lease->failures = 0;
        timer_fire(lease->step);
    } else {
        count_failure(lease, err);
        timer_start(lease->step, RETRY_MS);
    }
    return reply;
}

static void fetched_cb(const redisReply *reply, const struct error *err, void *arg)
{
    struct lease *lease = arg;
    if (!call_returned(lease, reply, err))
        return;
    lease->closed |= !reply_says(reply, "ok");
    buffer_add_span(&lease->payload, redis_span(redis_at(reply, 1)));
    lease->chunks_read++;
}

static void stored_cb(const redisReply *reply, const struct error *err, void *arg)
{
    struct lease *lease = arg;
    if (!call_returned(lease, reply, err))
        return;
    lease->closed |= lease->end_sent || strcmp(redis_text(reply), "ok") != 0;
    if (!STAILQ_EMPTY(&lease->batches))
        drop_first_batch(lease);
}

static struct redis_args start_call(struct lease *lease)
{
    struct redis_args args = {0};
    redis_add(&args, lease->job_id);
    redis_add(&args, lease->token);
    lease->calling = true;
    return args;
}

static void fetch_chunk(struct lease *lease)
{
    struct redis_args args = start_call(lease);
    redis_add_number(&args, lease->chunks_read);
    gatherer_run(lease->claimer->fetching, &args, fetched_cb, lease);
}

/* The pass's end goes with its last batch. */
static void store_next(struct lease *lease)
{
    const struct batch no_batch = {.number = lease->sealed_batches};
    const struct batch *batch = STAILQ_FIRST(&lease->batches);
    if (!batch)
        batch = &no_batch;
    else if (batch == lease->open_batch)
        seal_batch(lease);

    struct redis_args args = start_call(lease);
    redis_add_number(&args, batch->number);
    redis_add_span(&args, buffer_span(&batch->records));
    redis_add_span(&args, buffer_span(&batch->marks));
    redis_add(&args, batch->digest);
    redis_add_number(&args, batch->excerpt_bytes);
    redis_add_number(&args, batch->compiled);
    lease->end_sent = lease->ended != ENDED_NONE && !STAILQ_NEXT(batch, link);
    if (lease->end_sent) {
        redis_add(&args, ended_names[lease->ended]);
        redis_add(&args, lease->message);
        redis_add_number(&args, lease->warm);
        redis_add_number(&args, lease->excused);
        redis_add(&args, lease->manifest_sha256);
    }
    gatherer_run(lease->end_sent ? lease->claimer->ending : lease->claimer->posting, &args,
                 stored_cb, lease);
}

/* Tests that settle in quick succession go together. A full batch waits for nothing. */
static void post_when_due(struct lease *lease)
{
    uint64_t now_ms = clock_ms();
    if (STAILQ_FIRST(&lease->batches) == lease->open_batch && now_ms < lease->post_due_ms) {
        timer_start(lease->step, lease->post_due_ms - now_ms);
        return;
    }
    lease->post_due_ms = now_ms + POST_EVERY_MS;
    store_next(lease);
}

static int read_job(struct lease *lease, struct error *err)
{
    struct assignment *assignment = &lease->assignment;
    const struct job *job = &lease->job;
    int result = job_decode(buffer_span(&lease->payload), &lease->arena, &lease->job, err);
    buffer_free(&lease->payload);
    if (result < 0)
        return result;
    if (!assignment->test_count) {
        uint32_t *all = arena_new(&lease->arena, job->test_count, sizeof(*all));
        for (uint32_t i = 0; i < job->test_count; i++)
            all[i] = i;
        assignment->tests = all;
        assignment->test_count = job->test_count;
    }
    for (size_t i = 0; i < assignment->test_count; i++) {
        if (assignment->tests[i] >= job->test_count)
            return error_set(err, EBADMSG, "the pass names a test that the job lacks");
    }
    uint64_t bound_kb = MAX(config_number(lease->claimer->config, "queue.excerpt_kb"),
                            UINT64_C(2) * job->return_kb);
    assignment->excerpt_bytes_left =
        bound_kb * KIB - MIN(bound_kb * KIB, lease->excerpt_bytes_used);
    assignment->job = job;
    return 0;
}

static void hand_over(struct lease *lease)
{
    struct claimer *claimer = lease->claimer;
    struct error err;
    if (read_job(lease, &err) < 0) {
        /* The reason may quote the job, so it goes to the job's owner and not to the log. */
        log_message(LOG_ERROR, "unreadable_job", "job %s cannot be read", lease->job_id);
        error_wrap(&err, -EBADMSG, "the worker cannot read the job");
        lease_end(lease, ENDED_SANDBOX_FAILED, err.text, false);
        return;
    }
    lease->handed_over = true;
    claimer->events->claimed(lease, claimer->arg);
}

static void prepare(struct lease *lease)
{
    if (lease->closed || lease->cancelled)
        lease_end(lease, ENDED_CANCELLED, NULL, false);
    else if (lease->claimer->draining || lease->claimer->trouble)
        lease_end(lease, ENDED_DRAINED, NULL, false);
    else if (lease->chunks_read < lease->chunks)
        fetch_chunk(lease);
    else
        hand_over(lease);
}

static void step_cb(evutil_socket_t fd, short what, void *arg)
{
    (void)fd, (void)what;
    struct lease *lease = arg;
    struct claimer *claimer = lease->claimer;
    bool running = lease->ended == ENDED_NONE;
    if (running && lease->handed_over && !lease->stopped && (lease->closed || lease->cancelled)) {
        lease->stopped = true;
        timer_fire(lease->step);
        claimer->events->stopped(lease, lease->closed ? LEASE_LOST : LEASE_CANCELLED, claimer->arg);
        return;
    }
    if (lease->calling)
        return;
    if (running && !lease->handed_over) {
        prepare(lease);
    } else if (lease->closed && !running) {
        lease_free(lease);
        claimer_wake(claimer);
    } else if (!lease->closed && !running) {
        store_next(lease);
    } else if (!lease->closed && !STAILQ_EMPTY(&lease->batches)) {
        post_when_due(lease);
    }
}

void lease_open(struct claimer *claimer, const char *token, const redisReply *claim)
{
    struct lease *lease = memory_new(1, sizeof(*lease));
    lease->claimer = claimer;
    lease->step = evtimer_new(claimer->base, step_cb, lease);
    lease->hasher = hasher_new();
    STAILQ_INIT(&lease->batches);
    text_copy(lease->job_id, sizeof(lease->job_id), redis_text(redis_at(claim, AT_JOB)));
    text_copy(lease->token, sizeof(lease->token), token);
    lease->chunks = redis_number(redis_at(claim, AT_CHUNKS));
    lease->excerpt_bytes_used = redis_number(redis_at(claim, AT_EXCERPT_BYTES));

    struct span packed = redis_span(redis_at(claim, AT_TESTS));
    size_t count = packed.len / INDEX_BYTES;
    uint32_t *tests = arena_new(&lease->arena, count, sizeof(*tests));
    for (size_t i = 0; i < count; i++)
        number_next(&packed, INDEX_BYTES, &tests[i]);
    lease->assignment = (struct assignment){
        .round = (uint32_t)redis_number(redis_at(claim, AT_ROUND)),
        .pass = (uint32_t)redis_number(redis_at(claim, AT_PASS)),
        .tests = tests,
        .test_count = count,
        .compiled_before = redis_number(redis_at(claim, AT_COMPILED)),
        .starved_before = redis_number(redis_at(claim, AT_STARVED)),
    };
    TAILQ_INSERT_TAIL(&claimer->leases, lease, link);
    claimer->lease_count++;
    claimer->share = redis_number(redis_at(claim, AT_SHARE));
    timer_fire(lease->step);
}

void lease_hear(struct lease *lease, const char *word)
{
    lease->others_wait = strcmp(word, "yield") == 0;
    lease->cancelled |= strcmp(word, "cancelled") == 0;
    lease->closed |= strcmp(word, "lost") == 0;
    if (lease->cancelled || lease->closed)
        timer_fire(lease->step);
}

const struct assignment *lease_assignment(const struct lease *lease)
{
    return &lease->assignment;
}

bool lease_others_wait(const struct lease *lease)
{
    return lease->others_wait;
}

/* The open batch, which is a new one if the last was full. */
static struct batch *batch_with_room(struct lease *lease)
{
    if (lease->open_batch && lease->open_batch->records.len >= BATCH_BYTES)
        seal_batch(lease);
    if (!lease->open_batch) {
        lease->open_batch = memory_new(1, sizeof(*lease->open_batch));
        STAILQ_INSERT_TAIL(&lease->batches, lease->open_batch, link);
        timer_fire(lease->step);
    }
    return lease->open_batch;
}

/* Returns the batch that holds the record's end. No batch is larger than BATCH_BYTES, since Redis
 * serves nobody else while it stores or reads one. */
static struct batch *add_record(struct lease *lease, uint32_t index,
                                const struct codec_shape *shape, const void *value)
{
    AUTO_BUFFER struct buffer record = {0};
    struct span body = record_add(&record, index, shape, value);
    struct span rest = buffer_span(&record);
    while (rest.len) {
        struct buffer *records = &batch_with_room(lease)->records;
        struct span piece = span_slice(rest, 0, BATCH_BYTES - records->len);
        buffer_add_span(records, piece);
        rest = span_slice(rest, piece.len, SIZE_MAX);
    }
    hasher_add(lease->hasher, body);
    return lease->open_batch;
}

void lease_post_compile(struct lease *lease, const struct compile_evidence *compile)
{
    add_record(lease, RECORD_COMPILE, &compile_evidence_shape, compile)->compiled |= compile->ok;
}

void lease_post_test(struct lease *lease, uint32_t index, const struct test_evidence *test)
{
    struct test_evidence kept = *test;
    /* A result shows round 1, so round 2 keeps only sizes and digests. */
    if (lease->assignment.round == 2)
        kept.out.excerpt = kept.err.excerpt = kept.outcome = kept.effects = (struct span){0};
    struct batch *batch = add_record(lease, index, &test_evidence_shape, &kept);
    batch->excerpt_bytes += kept.out.excerpt.len + kept.err.excerpt.len + kept.outcome.len;
    mark_add(&batch->marks, index, kept.verdict, lease->job.rounds == 2 ? kept.behaviour : NULL);
}

void lease_note_manifest(struct lease *lease, const char *sha256)
{
    lease->manifest_sha256 = arena_string(&lease->arena, sha256);
}

void lease_excuse(struct lease *lease)
{
    lease->excused = true;
}

void lease_end(struct lease *lease, enum ended ended, const char *message, bool warm)
{
    AUTO_BUFFER struct buffer repaired = {0};
    text_add_repaired(&repaired, span_of(message));
    char *kept = arena_new(&lease->arena, 1, MIN(repaired.len + 1, EVIDENCE_MAX_MESSAGE_BYTES));
    text_copy(kept, MIN(repaired.len + 1, EVIDENCE_MAX_MESSAGE_BYTES), buffer_text(&repaired));
    lease->ended = ended == ENDED_NONE ? ENDED_SANDBOX_FAILED : ended;
    lease->message = kept;
    lease->warm = warm;
    timer_fire(lease->step);
}
