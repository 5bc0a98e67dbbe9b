/* Reading a job: its progress says which evidence counts, and the batches hold that evidence. */
#include <errno.h>

#include "core/log.h"
#include "scheduler/decision.h"
#include "scheduler/queue_private.h"

extern const struct redis_script lua_queue_read;

enum { AT_BATCHES = 1, AT_PAGE, AT_RECORD, AT_OUTLINE, AT_WEBHOOK, AT_NOW, AT_STRANDED };

struct read_call {
    struct redis *redis; /* One of these two is NULL. */
    struct gatherer *gatherer;
    queue_view_fn *done;
    void *arg;
    struct arena arena;
    const char *job_id;
    struct job_view view;
    struct progress progress;
    uint32_t open_pass; /* One that is not reconciled yet, or 0. */
    /* Batches are only ever appended, so later pages agree with the first. */
    uint64_t batches, batches_read;
    struct buffer unread; /* The start of a record that goes on in the next batch of unread_pass. */
    uint32_t unread_pass;
};

static const char *keep_text(struct read_call *call, const redisReply *reply)
{
    return *redis_text(reply) ? arena_string(&call->arena, redis_text(reply)) : NULL;
}

/* The pass that is not reconciled yet comes last, with ENDED_NONE. */
static void read_passes(struct read_call *call, const redisReply *record)
{
    struct job_view *view = &call->view;
    view->passes = arena_new(&call->arena, call->progress.pass_count + 1, sizeof(*view->passes));
    for (; view->pass_count < call->progress.pass_count; view->pass_count++)
        view->passes[view->pass_count] = call->progress.passes[view->pass_count];
    if (!reply_text_at(record, "worker"))
        return;
    call->open_pass = (uint32_t)reply_number_at(record, "pass");
    view->passes[view->pass_count++] = (struct pass_evidence){
        .round = (uint32_t)reply_number_at(record, "round"),
        .pass = call->open_pass,
        .worker = keep_text(call, redis_field(record, "worker")),
        .tier = keep_text(call, redis_field(record, "tier")),
        .image = keep_text(call, redis_field(record, "image")),
        .runtime = keep_text(call, redis_field(record, "runtime")),
        .started_ms = reply_number_at(record, "claimed_ms"),
    };
}

static void read_verdicts(struct read_call *call)
{
    struct job_view *view = &call->view;
    view->tests = arena_new(&call->arena, view->job.test_count, sizeof(*view->tests));
    for (size_t i = 0; i < view->job.test_count; i++) {
        const struct test_state *test = &call->progress.tests[i];
        if (!test_is_open(test))
            view->tests[i] =
                (struct test_view){.evidence.verdict = test->verdict, .pass = test->pass};
    }
}

static int read_record(struct read_call *call, const redisReply *reply, struct error *err)
{
    const redisReply *record = redis_at(reply, AT_RECORD), *webhook = redis_at(reply, AT_WEBHOOK);
    struct job_view *view = &call->view;
    int result =
        outline_decode(redis_span(redis_at(reply, AT_OUTLINE)), &call->arena, &view->job, err);
    if (result == 0)
        result = progress_decode(redis_span(redis_field(record, "progress")), view->job.test_count,
                                 &call->arena, &call->progress, err);
    if (result < 0)
        return result;

    view->state = queue_job_state(reply_text_at(record, "phase"), reply_number_at(record, "pass"));
    view->verdict = call->progress.verdict;
    view->message = call->progress.message;
    if (redis_number(redis_at(reply, AT_STRANDED)))
        view->message = no_worker_text(&view->job, reply_text_at(record, "image"), &call->arena);
    view->created_ms = reply_number_at(record, "created_ms");
    view->finished_ms = reply_number_at(record, "finished_ms");
    uint64_t until_ms = reply_number_at(record, "started_ms");
    if (!until_ms)
        until_ms = view->finished_ms ? view->finished_ms : redis_number(redis_at(reply, AT_NOW));
    view->queue_ms = MAX(until_ms, view->created_ms) - view->created_ms;
    if (reply_text_at(record, "webhook")) {
        const char *state = keep_text(call, redis_at(webhook, 0));
        view->webhook = (struct webhook_view){state ? state : "pending",
                                              (uint32_t)redis_number(redis_at(webhook, 1)),
                                              keep_text(call, redis_at(webhook, 2))};
    }
    read_passes(call, record);
    read_verdicts(call);
    call->batches = redis_number(redis_at(reply, AT_BATCHES));
    return 0;
}

/* The first compile that succeeded is shown, or else the latest. */
static int read_compile(struct read_call *call, struct span body, struct error *err)
{
    if (call->view.compile && call->view.compile->ok)
        return 0;
    struct compile_evidence *compile = arena_new(&call->arena, 1, sizeof(*compile));
    call->view.compile = compile;
    return codec_decode(&compile_evidence_shape, body, &call->arena, compile, err);
}

/* Takes the record that settled the test. While a job of one round runs, that includes the open
 * pass's first record for a test that it was given. */
static int read_test(struct read_call *call, uint32_t pass, uint32_t index, struct span body,
                     struct error *err)
{
    struct test_view *test = &call->view.tests[index];
    bool live = pass == call->open_pass && call->view.job.rounds != 2 &&
                progress_hands_out(&call->progress, index);
    if (test->evidence.id || !(live || pass == test->pass))
        return 0;
    enum verdict reconciled = test->evidence.verdict;
    int result = codec_decode(&test_evidence_shape, body, &call->arena, &test->evidence, err);
    test->evidence.id = call->view.job.tests[index].id;
    test->pass = pass;
    if (!live)
        test->evidence.verdict = reconciled;
    return result;
}

static int read_batch(struct read_call *call, struct span batch, struct error *err)
{
    uint32_t pass = 0, index;
    struct span body;
    int result = 0;
    number_next(&batch, PASS_BYTES, &pass);
    if (pass != call->unread_pass)
        buffer_truncate(&call->unread, 0);
    call->unread_pass = pass;
    buffer_add_span(&call->unread, batch);

    struct span rest = buffer_span(&call->unread);
    while (result == 0 && pass && record_next(&rest, &index, &body)) {
        if (index == RECORD_COMPILE)
            result = read_compile(call, body, err);
        else if (index < call->view.job.test_count)
            result = read_test(call, pass, index, body, err);
    }
    if (rest.len < call->unread.len)
        buffer_consume(&call->unread, call->unread.len - rest.len);
    return result;
}

static void add_ids_and_notes(struct read_call *call)
{
    for (size_t i = 0; i < call->view.job.test_count; i++) {
        struct test_evidence *evidence = &call->view.tests[i].evidence;
        evidence->id = call->view.job.tests[i].id;
        if (call->progress.tests[i].note != NOTE_NONE)
            evidence->message = test_note_text(call->progress.tests[i].note);
    }
}

static int read_page(struct read_call *call, const redisReply *reply, struct error *err)
{
    int result = call->batches_read ? 0 : read_record(call, reply, err);
    const redisReply *page = redis_at(reply, AT_PAGE);
    for (size_t i = 0; result == 0 && i < redis_count(page) && call->batches_read < call->batches;
         i++, call->batches_read++)
        result = read_batch(call, redis_span(redis_at(page, i)), err);
    if (result == 0 && !redis_count(page) && call->batches_read < call->batches)
        return error_set(err, EBADMSG, "part of a job's evidence is missing");
    return result;
}

static void ask_for_page(struct read_call *call);

static void page_cb(const redisReply *reply, const struct error *err, void *arg)
{
    struct read_call *call = arg;
    struct queue_outcome outcome = queue_outcome_of(reply, err);
    struct error damage;
    int result = outcome.status == QUEUE_OK ? read_page(call, reply, &damage) : 0;
    if (result < 0) {
        log_message(LOG_ERROR, "unreadable_job", "job %s: %s", call->job_id, damage.text);
        outcome = (struct queue_outcome){QUEUE_UNAVAILABLE,
                                         result == -ENOTSUP ? "newer_format" : "damaged_record",
                                         damage.text, 5};
    }
    if (outcome.status == QUEUE_OK && call->batches_read < call->batches) {
        ask_for_page(call);
        return;
    }
    if (outcome.status == QUEUE_OK)
        add_ids_and_notes(call);
    call->done(&outcome, outcome.status == QUEUE_OK ? &call->view : NULL, call->arg);
    buffer_free(&call->unread);
    arena_free(&call->arena);
    free(call);
}

static void ask_for_page(struct read_call *call)
{
    struct redis_args args = {0};
    redis_add(&args, call->job_id);
    redis_add_number(&args, call->batches_read);
    if (call->gatherer)
        gatherer_run(call->gatherer, &args, page_cb, call);
    else
        redis_run(call->redis, &lua_queue_read, &args, page_cb, call);
}

static void start_read(struct read_call model, const char *job_id)
{
    struct read_call *call = memory_new(1, sizeof(*call));
    *call = model;
    call->job_id = arena_string(&call->arena, queue_plain_id(job_id));
    ask_for_page(call);
}

void queue_read_from(struct redis *redis, const char *job_id, queue_view_fn *done, void *arg)
{
    start_read((struct read_call){.redis = redis, .done = done, .arg = arg}, job_id);
}

void queue_read(struct queue *queue, const char *job_id, queue_view_fn *done, void *arg)
{
    start_read((struct read_call){.gatherer = queue->reading, .done = done, .arg = arg}, job_id);
}
