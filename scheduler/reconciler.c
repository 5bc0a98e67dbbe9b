#include "scheduler/reconciler.h"

#include <errno.h>
#include <sys/queue.h>

#include "core/hash.h"
#include "core/language.h"
#include "core/log.h"
#include "core/redis_gatherer.h"
#include "core/text.h"
#include "quotas/audit.h"
#include "scheduler/bell.h"
#include "scheduler/decision.h"
#include "scheduler/replies.h"
#include "scheduler/tally.h"
#include "scheduler/timer.h"

extern const struct redis_script lua_reconcile_take, lua_reconcile_requeue, lua_reconcile_finish;

enum { AT_ID, AT_RECORD, AT_OUTLINE, AT_MARKS };
enum { MAX_SENDS = 240, COMPLAINT_GAP_MS = 60000 };

/* A decision on its way to Redis. It is sent again until Redis says whether it holds, so that the
 * one scheduler that finished a job knows it, and writes the job's audit line. */
struct ruling {
    struct reconciler *reconciler;
    struct arena arena;
    struct job job;
    struct audit_ending ending; /* Its verdict is VERDICT_NONE for a requeue. */
    uint64_t created_ms, started_ms;
    bool has_webhook, outline_lost;
    struct redis_args args;
    unsigned sends;
    struct event *pause;
    LIST_ENTRY(ruling) link;
};

struct reconciler {
    struct event_base *base;
    struct webhooks *webhooks;
    struct decision_rules rules;
    struct redis *redis;
    struct gatherer *finishing;
    struct bell *bell;
    LIST_HEAD(, ruling) rulings;
    char name[17]; /* With a count, it makes each decision's token. */
    uint64_t decisions, complained_ms;
    bool taking, stopped;
};

static void ruling_free(struct ruling *ruling)
{
    LIST_REMOVE(ruling, link);
    if (ruling->pause)
        event_free(ruling->pause);
    buffer_free(&ruling->args.encoded);
    arena_free(&ruling->arena);
    free(ruling);
}

static void report_finish(struct ruling *ruling, uint64_t now_ms)
{
    uint64_t started_ms = ruling->started_ms ? ruling->started_ms : now_ms;
    ruling->ending.queue_ms = MAX(started_ms, ruling->created_ms) - ruling->created_ms;
    ruling->ending.total_ms = MAX(now_ms, ruling->created_ms) - ruling->created_ms;
    audit_job(&ruling->job, &ruling->ending);
    if (ruling->has_webhook)
        webhooks_wake(ruling->reconciler->webhooks);
}

static void send_cb(evutil_socket_t fd, short what, void *arg);

static void stored_cb(const redisReply *reply, const struct error *err, void *arg)
{
    struct ruling *ruling = arg;
    if (!reply && ruling->sends < MAX_SENDS) {
        if (!ruling->pause)
            ruling->pause = evtimer_new(ruling->reconciler->base, send_cb, ruling);
        timer_start(ruling->pause, RETRY_MS);
        return;
    }
    if (!reply)
        log_message(LOG_WARNING, "decision_not_stored", "job %s: %s", ruling->job.id, err->text);
    else if (redis_number(reply) && ruling->ending.verdict != VERDICT_NONE)
        report_finish(ruling, redis_number(reply));
    ruling_free(ruling);
}

static void send_cb(evutil_socket_t fd, short what, void *arg)
{
    (void)fd, (void)what;
    struct ruling *ruling = arg;
    struct reconciler *reconciler = ruling->reconciler;
    ruling->sends++;
    if (ruling->ending.verdict != VERDICT_NONE)
        gatherer_run_copy(reconciler->finishing, &ruling->args, stored_cb, ruling);
    else
        script_run_copy(reconciler->redis, &lua_reconcile_requeue, &ruling->args, stored_cb,
                        ruling);
}

/* A worker wrote the field, so it is made fit to be stored in the job's progress. */
static const char *worker_text(const redisReply *record, const char *name, struct arena *arena)
{
    const char *text = reply_text_at(record, name);
    if (!text || !*text)
        return NULL;
    AUTO_BUFFER struct buffer repaired = {0};
    text_add_repaired(&repaired, span_of(text));
    size_t size = MIN(repaired.len + 1, EVIDENCE_MAX_MESSAGE_BYTES);
    char *kept = arena_new(arena, 1, size);
    text_copy(kept, size, buffer_text(&repaired));
    return kept;
}

static struct pass_report read_report(const redisReply *row, struct arena *arena)
{
    static const char *const stop_names[] = {"none", "cancelled", "no_worker", "too_old", NULL};
    const redisReply *record = redis_at(row, AT_RECORD);
    const char *ended = reply_text_at(record, "ended");
    struct pass_evidence pass = {
        .round = (uint32_t)reply_number_at(record, "round"),
        .pass = (uint32_t)reply_number_at(record, "pass"),
        .worker = worker_text(record, "worker", arena),
        .tier = worker_text(record, "tier", arena),
        .image = worker_text(record, "image", arena),
        .runtime = worker_text(record, "runtime", arena),
        .ended = (enum ended)name_index(ended_names, ended),
        .message = worker_text(record, "message", arena),
        .started_ms = reply_number_at(record, "claimed_ms"),
        .wall_ms = (uint32_t)MIN(reply_number_at(record, "wall_ms"), UINT32_MAX),
        .warm = reply_number_at(record, "warm"),
        .evidence_sha256 = reply_text_at(record, "evidence_sha256"),
        .manifest_sha256 = worker_text(record, "manifest_sha256", arena),
    };
    if (ended && pass.ended == ENDED_NONE)
        pass.ended = ENDED_SANDBOX_FAILED;
    if (!pass.evidence_sha256 || !hash_is_hex(pass.evidence_sha256, HASH_HEX_SIZE - 1)) {
        char *of_nothing = arena_new(arena, 1, HASH_HEX_SIZE);
        hash_hex((struct span){0}, of_nothing);
        pass.evidence_sha256 = of_nothing;
    }
    return (struct pass_report){
        .pass = pass,
        .marks = redis_span(redis_at(row, AT_MARKS)),
        .compiled = reply_number_at(record, "compiled"),
        .blameless = reply_number_at(record, "blameless"),
        .stop = (enum job_stop)name_index(stop_names, reply_text_at(record, "stop")),
    };
}

static void add_requeue(struct ruling *ruling, const struct progress *progress,
                        const struct decision *decision)
{
    AUTO_BUFFER struct buffer tests = {0};
    for (size_t i = 0; i < decision->test_count; i++)
        number_add(&tests, decision->tests[i], INDEX_BYTES);
    redis_add_number(&ruling->args, progress->round);
    redis_add_span(&ruling->args, buffer_span(&tests));
    redis_add_number(&ruling->args, decision->starved_before);
}

static void add_finish(struct ruling *ruling, const redisReply *record,
                       const struct progress *progress, bool refund)
{
    AUTO_BUFFER struct buffer outline = {0};
    if (ruling->outline_lost)
        codec_encode(&job_shape, &ruling->job, CODEC_OUTLINE, &outline);
    const char *webhook_url = reply_text_at(record, "webhook");
    ruling->ending.verdict = progress->verdict;
    ruling->ending.passes = (uint32_t)progress->pass_count;
    ruling->created_ms = reply_number_at(record, "created_ms");
    ruling->started_ms = reply_number_at(record, "started_ms");
    ruling->has_webhook = webhook_url;
    redis_add(&ruling->args, verdict_names[progress->verdict]);
    redis_add_number(&ruling->args, refund);
    redis_add_span(&ruling->args, buffer_span(&outline));
    if (webhook_url)
        webhooks_add_delivery(ruling->reconciler->webhooks, &ruling->args, webhook_url,
                              &ruling->job, progress);
    tally_add_args(&ruling->args, &ruling->job, progress, ruling->created_ms);
}

/* Enough of an outline for the owner to read a result. The tests' ids are lost, so they are
 * numbered, and the caller's kind is a guess from the job's class. */
static struct job stand_in_outline(const redisReply *row, struct arena *arena)
{
    const redisReply *record = redis_at(row, AT_RECORD);
    const char *language = worker_text(record, "language", arena);
    struct job job = {
        .id = arena_string(arena, redis_text(redis_at(row, AT_ID))),
        .caller = worker_text(record, "caller", arena),
        .job_class = (enum job_class)name_index(job_class_names, reply_text_at(record, "class")),
        .program.language = language && language_id_is_valid(language) ? language : "unknown",
        .test_count = MIN(MAX(reply_number_at(record, "tests"), 1U), (uint64_t)JOB_MAX_TESTS),
        .rounds = 1,
    };
    job.caller = job.caller ? job.caller : "unknown";
    job.kind = job.job_class == CLASS_ANONYMOUS ? CALLER_ANONYMOUS : CALLER_USER;
    job.tests = arena_new(arena, job.test_count, sizeof(*job.tests));
    for (size_t i = 0; i < job.test_count; i++)
        job.tests[i].id = arena_format(arena, "%zu", i + 1);
    return job;
}

/* A damaged job is read as one that never ran and has to stop. -ENOTSUP: a newer format. */
static int read_job(struct ruling *ruling, const redisReply *row, struct arena *scratch,
                    struct progress *progress, struct pass_report *report, struct error *err)
{
    struct span stored = redis_span(redis_field(redis_at(row, AT_RECORD), "progress"));
    struct job *job = &ruling->job;
    int result = outline_decode(redis_span(redis_at(row, AT_OUTLINE)), &ruling->arena, job, err);
    ruling->outline_lost = result < 0;
    if (result == 0)
        result = progress_decode(stored, job->test_count, scratch, progress, err);
    if (result == 0)
        *report = read_report(row, scratch);
    if (result == 0 || result == -ENOTSUP)
        return result;

    if (ruling->outline_lost)
        *job = stand_in_outline(row, &ruling->arena);
    log_message(LOG_ERROR, "unreadable_job", "job %s is ended, since its %s is damaged", job->id,
                ruling->outline_lost ? "outline" : "progress");
    *report = (struct pass_report){.stop = STOP_DAMAGED};
    return progress_decode((struct span){0}, job->test_count, scratch, progress, err);
}

/* It names the evidence that was decided on; see lua/lib/decision.lua. */
static void add_token(struct ruling *ruling, const redisReply *record)
{
    struct reconciler *reconciler = ruling->reconciler;
    AUTO_BUFFER struct buffer token = {0};
    buffer_format(&token, "%s:%ju@", reconciler->name, (uintmax_t)reconciler->decisions++);
    buffer_add_span(&token, redis_span(redis_field(record, "evidence_sha256")));
    redis_add_span(&ruling->args, buffer_span(&token));
}

static int make_ruling(struct ruling *ruling, const redisReply *row, struct error *err)
{
    struct reconciler *reconciler = ruling->reconciler;
    const redisReply *record = redis_at(row, AT_RECORD);
    uint64_t format = reply_number_at(record, "format");
    if (format > JOB_RECORD_FORMAT)
        return error_set(err, ENOTSUP, "its format is %ju, and this scheduler reads up to %d",
                         (uintmax_t)format, JOB_RECORD_FORMAT);

    AUTO_ARENA struct arena scratch = {0};
    struct progress progress;
    struct pass_report report;
    int result = read_job(ruling, row, &scratch, &progress, &report, err);
    if (result < 0)
        return result;

    struct decision decision =
        decide(&ruling->job, &reconciler->rules, &report, &progress, &scratch);
    AUTO_BUFFER struct buffer encoded = {0};
    progress_encode(&progress, ruling->job.test_count, &encoded);
    redis_add(&ruling->args, redis_text(redis_at(row, AT_ID)));
    redis_add(&ruling->args, reply_text_at(record, "step"));
    add_token(ruling, record);
    redis_add_span(&ruling->args, buffer_span(&encoded));
    redis_add_number(&ruling->args, decision.settled);
    if (decision.finished)
        add_finish(ruling, record, &progress, decision.refund);
    else
        add_requeue(ruling, &progress, &decision);
    return 0;
}

/* A job of a newer format stays as it is, and comes up again for a scheduler that can read it. */
static void reconcile(struct reconciler *reconciler, const redisReply *row)
{
    struct ruling *ruling = memory_new(1, sizeof(*ruling));
    ruling->reconciler = reconciler;
    LIST_INSERT_HEAD(&reconciler->rulings, ruling, link);
    struct error err;
    int result = make_ruling(ruling, row, &err);
    if (result == 0) {
        send_cb(-1, 0, ruling);
        return;
    }
    ruling_free(ruling);
    if (reconciler->complained_ms && clock_ms() - reconciler->complained_ms < COMPLAINT_GAP_MS)
        return;
    reconciler->complained_ms = clock_ms();
    log_message(LOG_WARNING, "newer_format", "job %s is left alone: %s",
                redis_text(redis_at(row, AT_ID)), err.text);
}

static void taken_cb(const redisReply *reply, const struct error *err, void *arg)
{
    (void)err;
    struct reconciler *reconciler = arg;
    reconciler->taking = false;
    for (size_t i = 0; i < redis_count(reply); i++)
        reconcile(reconciler, redis_at(reply, i));
    if (!reconciler->stopped)
        bell_wait(reconciler->bell);
}

static void rang_cb(void *arg)
{
    struct reconciler *reconciler = arg;
    if (reconciler->stopped)
        return;
    reconciler->taking = true;
    redis_run(reconciler->redis, &lua_reconcile_take, &(struct redis_args){0}, taken_cb,
              reconciler);
}

int reconciler_new(struct reconciler **out, struct event_base *base, const struct config *config,
                   struct webhooks *webhooks, struct error *err)
{
    *out = NULL;
    struct reconciler *reconciler = memory_new(1, sizeof(*reconciler));
    reconciler->base = base;
    reconciler->webhooks = webhooks;
    reconciler->rules = (struct decision_rules){
        .max_killed_passes = (uint32_t)config_number(config, "scheduler.max_killed_passes"),
        .budget_ms = config_number(config, "scheduler.job_budget_s") * 1000,
    };
    hash_random_hex(reconciler->name, sizeof(reconciler->name));
    int result = redis_new(&reconciler->redis, base, config, err);
    if (result == 0)
        result = bell_new(&reconciler->bell, base, config, REDIS_PREFIX "reconcile:bell", rang_cb,
                          reconciler, err);
    if (result < 0) {
        reconciler_free(reconciler);
        return result;
    }
    reconciler->finishing = gatherer_new(base, reconciler->redis, &lua_reconcile_finish, redis_run);
    bell_wait(reconciler->bell);
    *out = reconciler;
    return 0;
}

void reconciler_stop(struct reconciler *reconciler)
{
    reconciler->stopped = true;
}

bool reconciler_is_busy(const struct reconciler *reconciler)
{
    return reconciler->taking || !LIST_EMPTY(&reconciler->rulings);
}

void reconciler_free(struct reconciler *reconciler)
{
    if (!reconciler)
        return;
    reconciler->stopped = true;
    gatherer_close(reconciler->finishing);
    redis_free(reconciler->redis);
    gatherer_free(reconciler->finishing);
    bell_free(reconciler->bell);
    while (!LIST_EMPTY(&reconciler->rulings))
        ruling_free(LIST_FIRST(&reconciler->rulings));
    free(reconciler);
}
