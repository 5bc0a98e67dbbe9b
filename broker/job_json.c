#include "broker/job_json.h"

#include <errno.h>

#include "broker/datasets.h"
#include "broker/suite_json.h"
#include "core/text.h"

enum { DEFAULT_RETURN_KB = 64, FUNCTION_HEAP_MB = 64, WEBHOOK_MAX_BYTES = 2048 };

static const char *const job_fields[] = {
    "language",
    "source",
    "source_base64",
    "files",
    "entry",
    "args",
    "stdin",
    "tests",
    "groups",
    "stdin_base64",
    "compare",
    "checker",
    "limits",
    "return_kb",
    "function",
    "isolation",
    "stop_on_failure",
    "normalize",
    "priority",
    "webhook",
    "suite",
    "compiler_options",
    "datasets",
    "observe",
    "tier",
    NULL,
};

int isolation_from_json(const struct fields *in, const struct language *language, struct job *job)
{
    if (fields_text(in, "function", JOB_MAX_NAME_BYTES, &job->function) < 0)
        return -EINVAL;
    int isolation = job->function ? ISOLATION_SHARED : ISOLATION_PROCESS;
    if (fields_choice(in, "isolation", isolation_names, &isolation) < 0)
        return -EINVAL;
    job->isolation = (enum isolation)isolation;
    job->rounds = job->function ? 2 : 1;
    if (job->isolation == ISOLATION_SHARED && language->shared_command.count == 0)
        return fields_fail(in, EINVAL, job->function ? "function" : "isolation",
                           "%s runs only with a process per test", language->id);
    return 0;
}

static int read_tests(const struct fields *in, const struct job_rules *rules, struct job *job)
{
    if (!fields_get(in, "tests") && !job->function)
        return single_test_from_json(in, rules, job);
    const char *stdin_key = fields_get(in, "stdin") ? "stdin" : "stdin_base64";
    if (fields_get(in, stdin_key))
        return fields_fail(in, EINVAL, stdin_key, "cannot be given together with tests");
    return tests_from_json(in, rules, job);
}

static bool harness_caps_heap(const struct language *language)
{
    for (size_t i = 0; i < language->shared_command.count; i++) {
        if (strstr(language->shared_command.items[i], "{memory_mb}"))
            return true;
    }
    return false;
}

static int read_own_tests(const struct fields *in, const struct job_rules *rules,
                          const struct language *language, struct job *job)
{
    if (fields_get(in, "suite"))
        return fields_fail(in, EINVAL, "suite", "must be a suite's id: 64 lower-case hex digits");
    int result = isolation_from_json(in, language, job);
    if (result == 0)
        result = judging_from_json(in, rules, job);
    bool chose_memory = json_is_number(json_object_get(fields_get(in, "limits"), "memory_mb"));
    if (job->function && !chose_memory && harness_caps_heap(language))
        job->limits.memory_mb = MIN(job->limits.memory_mb, FUNCTION_HEAP_MB);
    return result < 0 ? result : read_tests(in, rules, job);
}

static int read_options(const struct fields *in, const struct job_rules *rules,
                        struct parsed_job *out)
{
    static const char *const priorities[] = {
        [CLASS_INTERACTIVE] = "interactive", [CLASS_BATCH] = "batch", NULL};
    struct job *job = &out->job;
    int priority = rules->in_batch ? CLASS_BATCH : CLASS_INTERACTIVE;
    int tier = TIER_GVISOR;
    job->return_kb = MIN(DEFAULT_RETURN_KB, job->limits.output_kb);
    if (fields_number(in, "return_kb", 0, job->limits.output_kb, &job->return_kb) < 0 ||
        fields_flag(in, "stop_on_failure", &job->stop_on_failure) < 0 ||
        fields_flag(in, "normalize", &job->normalize) < 0 || datasets_from_json(in, job) < 0 ||
        fields_choice(in, "tier", tier_names, &tier) < 0 ||
        fields_choice(in, "priority", priorities, &priority) < 0 ||
        fields_text(in, "webhook", WEBHOOK_MAX_BYTES, &out->webhook) < 0)
        return -EINVAL;
    job->job_class = (enum job_class)priority;
    out->asks_tier = fields_get(in, "tier");
    out->tier = (enum tier_rank)tier;
    if (rules->caller->kind != CALLER_ANONYMOUS)
        return 0;
    if (out->webhook || priority == CLASS_BATCH)
        return fields_fail(in, EACCES, out->webhook ? "webhook" : "priority", "needs an API key");
    job->job_class = CLASS_ANONYMOUS;
    return 0;
}

/* job_validate names fields from the job's top, which need not be the request's. */
static int validate(const struct fields *in, const struct job *job)
{
    struct error err = {0};
    if (job_validate(job, &err) == 0)
        return 0;
    AUTO_FREE char *prefix = memory_format("%s: ", err.field);
    const char *text = err.text + (text_starts_with(err.text, prefix) ? strlen(prefix) : 0);
    return fields_fail(in, EINVAL, err.field[0] ? err.field : NULL, "%s", text);
}

int job_from_json(const struct fields *in, const struct job_rules *rules, struct parsed_job *out)
{
    *out = (struct parsed_job){0};
    if (!json_is_object(in->json))
        return fields_fail(in, EINVAL, NULL, "a job must be an object");
    struct job *job = &out->job;
    job->caller = arena_string(in->arena, rules->caller->id);
    job->who = arena_string(in->arena, rules->caller->who);
    job->kind = rules->caller->kind;
    job->retain = rules->caller->allowance.retain;
    job->tier = "gvisor";

    const struct language *language = NULL;
    int result = fields_only(in, job_fields);
    if (result == 0)
        result = program_from_json(in, rules, &job->program, &language);
    if (result == 0)
        result = rules->suite ? suite_into_job(in, rules, language, job)
                              : read_own_tests(in, rules, language, job);
    if (result == 0)
        result = read_options(in, rules, out);
    if (result < 0)
        return result;
    job->program_bytes = program_size(&job->program);
    return validate(in, job);
}
