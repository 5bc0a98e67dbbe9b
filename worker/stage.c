#include "worker/stage.h"

#include <errno.h>

#include "core/log.h"
#include "worker/bespoke.h"
#include "worker/datasets.h"
#include "worker/tier.h"

enum { COMPILE_OUTPUT_KB = 16 * 1024, COMPILE_EXCERPT_BYTES = 64 * 1024 };

static void compiled_cb(void *arg)
{
    struct stage *stage = arg;
    struct monitor *monitor = stage->monitor;
    const struct run_facts *facts = &monitor->facts;
    struct ruling ruling = ruling_of_run(facts, &monitor->budget, "the compiler");
    bool plain_exit = ruling.verdict == VERDICT_NONE ||
                      (ruling.verdict == VERDICT_RUNTIME_ERROR && !facts->signal);
    uint64_t room = COMPILE_EXCERPT_BYTES;
    stage->compile = (struct compile_evidence){
        .ok = ruling.verdict == VERDICT_NONE,
        .output = arena_span(&stage->arena, capture_evidence(&monitor->out, &room).excerpt),
        .message = plain_exit ? NULL : arena_string(&stage->arena, ruling.message),
        .cpu_ms = (uint32_t)facts->cpu_ms,
        .wall_ms = (uint32_t)facts->wall_ms,
        .artifact_bytes = monitor->artifact_bytes,
        .effects = arena_span(&stage->arena, stage_effects(stage)),
    };
    stage->starved = ruling.starved;
    monitor_listen(monitor, NULL, NULL);
    stage->events->ready(stage->arg);
}

static void compile(struct stage *stage)
{
    static const struct monitor_events events = {.done = compiled_cb};
    struct step step = manifest_step(&stage->manifest, MANIFEST_COMPILE, stage->plan.program,
                                     (struct texts){0}, &stage->arena);
    const struct step_limits *limits = &step.limits;
    struct monitor_step how = {
        .budget = {{limits->cpu_ms, limits->wall_ms, limits->memory_mb, COMPILE_OUTPUT_KB},
                   limits->cpu_ms,
                   limits->wall_ms},
        .excerpt_bytes = COMPILE_EXCERPT_BYTES,
        .merge_streams = true,
        .input = &(struct content){0},
    };
    monitor_listen(stage->monitor, &events, stage);
    monitor_run(stage->monitor, &step, &how);
}

static void taken_cb(struct sandbox *sandbox, bool warm, const struct error *err, void *arg)
{
    struct stage *stage = arg;
    const struct program *program = stage->plan.program;
    stage->ticket = NULL;
    if (!sandbox) {
        /* The cause may name the host's paths, which are for the operator alone. */
        log_message(LOG_WARNING, "no_sandbox", "%s", err->text);
        lease_excuse(stage->plan.lease);
        stage->events->broken("the worker could not start a sandbox", stage->arg);
        return;
    }
    stage->warm = warm;
    stage->monitor = monitor_new(stage->plan.base, sandbox, stage->events->broken, stage->arg);
    for (size_t i = 0; i < program->file_count; i++)
        sandbox_put(sandbox, PLACE_JOB, program->files[i].name, program->files[i].content);
    if (stage->compiles) {
        compile(stage);
    } else {
        stage->compile.ok = true;
        stage->events->ready(stage->arg);
    }
}

/* The next job is likely to be like this one. With the usual entry and no arguments, the step holds
 * only the language's words and the limits. */
static void expect_alike(struct stage *stage)
{
    const struct job *job = stage->plan.job;
    const struct program *program = stage->plan.program;
    if (stage->compiles || program->args.count || program->file_count != 1 ||
        !span_equal(span_of(program->entry), span_of(stage->plan.image->language.source)))
        return;
    bool shared = program == &job->program && (job->function || job->isolation == ISOLATION_SHARED);
    struct step step = manifest_step(&stage->manifest, shared ? MANIFEST_SHARED : MANIFEST_RUN,
                                     program, (struct texts){0}, &stage->arena);
    if (step.command.count)
        pool_expect(stage->plan.pool, &stage->manifest.boot, &step);
}

static int ask_for_sandbox(struct stage *stage, struct error *err)
{
    const struct stage_plan *plan = &stage->plan;
    const struct job *job = plan->job;
    struct manifest_boot *boot = &stage->manifest.boot;
    if (plan->program != &job->program || !(job->datasets.count || job->observe)) {
        expect_alike(stage);
        stage->ticket = pool_take(plan->pool, boot, taken_cb, stage);
        return 0;
    }
    boot->observe = job->observe;
    int result = datasets_for_job(&boot->datasets, plan->datasets, job, &stage->arena, err);
    if (result == 0)
        result =
            bespoke_new(&stage->bespoke, plan->pool, boot, job->test_count, taken_cb, stage, err);
    if (result == 0)
        return 0;
    log_message(LOG_WARNING, "no_sandbox", "%s", err->text);
    lease_excuse(plan->lease);
    return error_set(err, EIO, "the worker could not start a sandbox");
}

int stage_new(struct stage **out, const struct stage_plan *plan, const struct stage_events *events,
              void *arg, struct error *err)
{
    *out = NULL;
    struct manifest manifest;
    int result = manifest_derive(&manifest, plan->image, plan->job->tier, plan->job->kind,
                                 plan->limits, err);
    if (result == 0)
        result = tier_admit(manifest.boot.tier, plan->job->kind, plan->image->language.id, err);
    if (result == 0)
        result =
            language_check_options(&plan->image->language, plan->program->compiler_options, err);
    if (result < 0)
        return result;
    struct stage *stage = memory_new(1, sizeof(*stage));
    *stage = (struct stage){.plan = *plan, .manifest = manifest, .events = events, .arg = arg};
    stage->compiles = plan->image->language.compile.command.count > 0;
    result = ask_for_sandbox(stage, err);
    if (result < 0)
        stage_free(stage);
    else
        *out = stage;
    return result;
}

struct span stage_effects(struct stage *stage)
{
    return bespoke_effects(stage->bespoke);
}

struct monitor_step stage_run_settings(const struct stage *stage, size_t excerpt_bytes)
{
    return (struct monitor_step){
        .budget = {*stage->plan.limits, stage->manifest.test.cpu_ms, stage->manifest.test.wall_ms},
        .excerpt_bytes = excerpt_bytes,
        .out_of_memory_text = stage->plan.image->language.run.out_of_memory_text,
    };
}

void stage_free(struct stage *stage)
{
    if (!stage)
        return;
    pool_cancel(stage->ticket);
    monitor_free(stage->monitor);
    bespoke_free(stage->bespoke);
    arena_free(&stage->arena);
    free(stage);
}
