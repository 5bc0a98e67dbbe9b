#include "worker/pass.h"

#include <event2/event.h>

#include "core/clock.h"
#include "core/log.h"
#include "worker/runner.h"
#include "worker/tier.h"

struct pass {
    const struct pass_services *services;
    struct lease *lease;
    const struct assignment *assignment;
    const struct job *job;
    uint64_t began_ms, setup_ms;

    /* Sandboxes and runners call back from deep within themselves. So a callback only notes what
     * happened, and `advance` starts the next test or ends the pass. */
    struct event *advance, *deadline;
    enum ended ended;
    char *message;
    bool overdue;

    struct stage *stage;
    const struct runner_type *type;
    struct runner_context context;
    void *runner;

    size_t settled;
    struct trial trial;
    struct blob_use *input, *expected;
    size_t blobs_awaited;
};

static void end(struct pass *pass, enum ended ended, const char *message)
{
    if (pass->ended != ENDED_NONE)
        return;
    pass->ended = ended;
    pass->message = memory_string(message);
    event_active(pass->advance, 0, 0);
}

static void broken_cb(const char *why, void *arg)
{
    end(arg, ENDED_SANDBOX_FAILED, why);
}

static bool may_rerun_starved(const struct pass *pass)
{
    return pass->settled > 0 || !pass->assignment->starved_before;
}

static void settled_cb(const struct trial_result *result, void *arg)
{
    struct pass *pass = arg;
    if (pass->ended != ENDED_NONE)
        return;
    if (result->starved && may_rerun_starved(pass)) {
        end(pass, ENDED_STARVED, NULL);
        return;
    }
    if (pass->settled != pass->trial.position ||
        strcmp(result->evidence.id, pass->trial.test->id) != 0) {
        end(pass, ENDED_SANDBOX_FAILED, "a result came for a test that was not running");
        return;
    }
    struct test_evidence evidence = result->evidence;
    evidence.effects = stage_effects(pass->stage);
    lease_post_test(pass->lease, pass->assignment->tests[pass->settled++], &evidence);
    if (result->ends_pass != ENDED_NONE)
        end(pass, result->ends_pass, NULL);
    else if (pass->settled == pass->assignment->test_count ||
             (pass->job->stop_on_failure && !verdict_passed(result->evidence.verdict)))
        end(pass, ENDED_COMPLETED, NULL);
    else
        event_active(pass->advance, 0, 0);
}

static struct content content_of(const struct data *data, const struct blob_use *use)
{
    return use ? blob_use_content(use) : (struct content){.bytes = data->bytes};
}

static void run_trial(struct pass *pass)
{
    pass->trial.input = content_of(&pass->trial.test->input, pass->input);
    pass->trial.expected = content_of(&pass->trial.test->expected, pass->expected);
    pass->type->run(pass->runner, &pass->trial);
}

static void blob_ready_cb(const struct error *err, void *arg)
{
    struct pass *pass = arg;
    if (err) {
        lease_excuse(pass->lease);
        end(pass, ENDED_SANDBOX_FAILED, err->text);
    } else if (--pass->blobs_awaited == 0 && pass->ended == ENDED_NONE) {
        run_trial(pass);
    }
}

/* The old use ends last, so that data which tests share stays. */
static void use_data(struct pass *pass, const struct data *data, struct blob_use **use)
{
    struct blob_use *old = *use;
    *use = NULL;
    if (data->blob) {
        *use = blob_use_begin(pass->services->blobs, data->blob, data->size, blob_ready_cb, pass);
        pass->blobs_awaited++;
    }
    blob_use_end(old);
}

/* Excerpts share one budget. If a hidden test drew on it, the length of a later test's excerpt
 * would tell a stranger how much the program chose to print for the hidden one. */
static size_t excerpt_bytes_for(const struct pass *pass, const struct test *test)
{
    const struct job *job = pass->job;
    if (test->hidden && job->suite_owner &&
        (job->episode || (job->kind != CALLER_ADMIN &&
                          strcmp(job->suite_owner, job->caller ? job->caller : "") != 0)))
        return 0;
    return (size_t)MIN(job->return_kb * KIB, pass->context.excerpt_bytes_left);
}

static void next_trial(struct pass *pass)
{
    const struct test *test = &pass->job->tests[pass->assignment->tests[pass->settled]];
    pass->trial = (struct trial){
        .test = test,
        .position = pass->settled,
        .excerpt_bytes = excerpt_bytes_for(pass, test),
    };
    use_data(pass, &test->input, &pass->input);
    use_data(pass, &test->expected, &pass->expected);
    if (pass->blobs_awaited == 0)
        run_trial(pass);
}

static bool should_yield(const struct pass *pass)
{
    struct turn turn = {
        .others_wait = pass->type->may_yield && lease_others_wait(pass->lease),
        .settled = pass->settled,
        .held_ms = clock_ms() - pass->began_ms,
        .setup_ms =
            pass->setup_ms + (pass->type->setup_ms ? pass->type->setup_ms(pass->runner) : 0),
        .quantum_ms = pass->services->quantum_ms,
    };
    return ruling_should_yield(&turn);
}

static void log_end(const struct pass *pass)
{
    if (pass->job->classified) {
        log_fields(LOG_INFO, "pass_ended",
                   json_pack("{ss ss sb}", "job", pass->job->id, "language",
                             pass->job->program.language, "classified", true));
        return;
    }
    json_t *fields = json_pack(
        "{ss ss sI ss sI sI}", "job", pass->job->id, "language", pass->job->program.language,
        "pass", (json_int_t)pass->assignment->pass, "ended", ended_names[pass->ended], "tests",
        (json_int_t)pass->settled, "wall_ms", (json_int_t)(clock_ms() - pass->began_ms));
    if (pass->message)
        json_object_set_new(fields, "message", json_from_text(pass->message));
    log_fields(pass->ended == ENDED_SANDBOX_FAILED ? LOG_WARNING : LOG_INFO, "pass_ended", fields);
}

static void finish(struct pass *pass)
{
    const struct pass_services *services = pass->services;
    struct lease *lease = pass->lease;
    enum ended ended = pass->ended;
    bool warm = pass->stage && pass->stage->warm;
    AUTO_FREE char *message = memory_string(pass->message);
    log_end(pass);
    pass_free(pass);
    services->ended(lease, services->arg);
    lease_end(lease, ended, message, warm);
}

static void advance_cb(evutil_socket_t fd, short what, void *arg)
{
    (void)fd, (void)what;
    struct pass *pass = arg;
    if (pass->ended == ENDED_NONE && pass->overdue && pass->settled > 0)
        pass->ended = ENDED_PASS_DEADLINE;
    if (pass->ended == ENDED_NONE && should_yield(pass))
        pass->ended = ENDED_YIELDED;
    if (pass->ended == ENDED_NONE)
        next_trial(pass);
    else
        finish(pass);
}

/* A pass that has settled nothing is left to the limits of its steps: cut short, it would never get
 * further the next time. Only the wait for test data has no limit of its own. */
static void deadline_cb(evutil_socket_t fd, short what, void *arg)
{
    (void)fd, (void)what;
    struct pass *pass = arg;
    if (pass->settled > 0)
        end(pass, ENDED_PASS_DEADLINE, NULL);
    else if (pass->blobs_awaited > 0)
        end(pass, ENDED_SANDBOX_FAILED, "the test data did not arrive before the pass's deadline");
    pass->overdue = true;
}

static void compile_failed(struct pass *pass)
{
    if (pass->stage->starved && may_rerun_starved(pass)) {
        end(pass, ENDED_STARVED, NULL);
    } else if (pass->assignment->compiled_before) {
        end(pass, ENDED_SANDBOX_FAILED, "the program compiled in an earlier pass, but not again");
    } else {
        lease_post_compile(pass->lease, &pass->stage->compile);
        end(pass, ENDED_COMPILE_ERROR, NULL);
    }
}

static void ready_cb(void *arg)
{
    struct pass *pass = arg;
    if (pass->ended != ENDED_NONE)
        return;
    if (!pass->stage->compile.ok) {
        compile_failed(pass);
        return;
    }
    if (pass->stage->compiles)
        lease_post_compile(pass->lease, &pass->stage->compile);
    pass->setup_ms = clock_ms() - pass->began_ms;
    pass->context = (struct runner_context){
        .assignment = pass->assignment,
        .stage = pass->stage,
        .images = pass->services->images,
        .data_dir = pass->services->data_dir,
        .excerpt_bytes_left = pass->assignment->excerpt_bytes_left,
        .settled = settled_cb,
        .broken = broken_cb,
        .arg = pass,
    };
    pass->runner = pass->type->open(&pass->context);
    event_active(pass->advance, 0, 0);
}

/* The checker's sandbox starts later, and is granted the same by the same derivation. */
static void note_manifest(const struct pass *pass)
{
    const struct job *job = pass->job;
    const struct manifest *used = &pass->stage->manifest;
    struct grant program = manifest_grant(used, pass->stage->plan.limits), checker;
    if (job->checker) {
        struct error err;
        const struct image *image =
            images_find(pass->services->images, job->checker->program.language);
        if (!image ||
            grant_derive(&checker, &image->language, job->kind, &job->checker->limits, &err) < 0)
            return;
    }
    AUTO_JSON json_t *manifest =
        grant_manifest(job, used->boot.tier->name, &program, job->checker ? &checker : NULL);
    char sha256[HASH_HEX_SIZE];
    grant_manifest_hash(manifest, sha256);
    lease_note_manifest(pass->lease, sha256);
}

static void open_stage(struct pass *pass)
{
    static const struct stage_events events = {.ready = ready_cb, .broken = broken_cb};
    const struct job *job = pass->job;
    struct stage_plan plan = {
        .base = pass->services->base,
        .pool = pass->services->pool,
        .lease = pass->lease,
        .image = images_find(pass->services->images, job->program.language),
        .job = job,
        .program = &job->program,
        .limits = &job->limits,
        .datasets = pass->services->datasets,
    };
    struct error err;
    if (pass->assignment->test_count == 0)
        end(pass, ENDED_COMPLETED, NULL);
    else if (!plan.image)
        end(pass, ENDED_SANDBOX_FAILED, "the worker has no image for the job's language");
    else if (stage_new(&pass->stage, &plan, &events, pass, &err) < 0)
        end(pass, ENDED_SANDBOX_FAILED, err.text);
    else
        note_manifest(pass);
}

struct pass *pass_start(const struct pass_services *services, struct lease *lease)
{
    struct pass *pass = memory_new(1, sizeof(*pass));
    pass->services = services;
    pass->lease = lease;
    pass->assignment = lease_assignment(lease);
    pass->job = pass->assignment->job;
    pass->type = runner_type_for(pass->job);
    pass->began_ms = clock_ms();
    pass->advance = event_new(services->base, -1, 0, advance_cb, pass);
    pass->deadline = evtimer_new(services->base, deadline_cb, pass);
    struct timeval deadline = clock_timeval(services->deadline_ms);
    evtimer_add(pass->deadline, &deadline);
    open_stage(pass);
    return pass;
}

void pass_stop(struct pass *pass, enum ended ended)
{
    end(pass, ended, NULL);
}

void pass_free(struct pass *pass)
{
    if (pass->runner)
        pass->type->close(pass->runner);
    stage_free(pass->stage);
    blob_use_end(pass->input);
    blob_use_end(pass->expected);
    event_free(pass->advance);
    event_free(pass->deadline);
    free(pass->message);
    free(pass);
}
