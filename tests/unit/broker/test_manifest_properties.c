/* Seeded random callers, policies and requests, taken from JSON to a manifest. */
#include "broker/job_json.h"
#include "core/grant.h"
#include "quotas/rules.h"
#include "tests/unit/unit.h"

enum { TRIALS = 4000, FEWEST_ALLOWED = 200, LIMITS = 4 };

static const char *const language_ids[] = {"python", "c", "javascript", "java"};
static const char *const limit_names[LIMITS] = {"cpu_ms", "wall_ms", "memory_mb", "output_kb"};

static uint64_t seed;

static uint32_t below(uint32_t bound)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(seed >> 33) % bound;
}

struct trial {
    struct caller caller;
    uint32_t ceiling[LIMITS];
    const char *forbidden; /* A language. */
    uint32_t most_cpu_ms;
    enum tier_rank least_tier;
    struct rules *rules;
    json_t *request;
};

/* Mostly what is allowed, and often the values just past it. */
static json_t *random_limits(const struct trial *trial)
{
    json_t *limits = json_object();
    for (size_t i = 0; i < LIMITS; i++) {
        json_int_t top = trial->ceiling[i];
        const json_int_t odd[] = {0, -1, top, top + 1, UINT32_MAX, (1LL << 32) + 1};
        if (below(2))
            json_object_set_new(
                limits, limit_names[i],
                json_integer(below(6) ? 1 + below(trial->ceiling[i]) : odd[below(COUNT_OF(odd))]));
    }
    return limits;
}

static json_t *random_program(const struct trial *trial)
{
    return json_pack("{ss ss so}", "language", language_ids[below(COUNT_OF(language_ids))],
                     "source", "x", "limits", random_limits(trial));
}

static void make_trial(struct trial *trial)
{
    *trial = (struct trial){.caller = {.id = "key:1", .who = "key:1:ada"}};
    for (size_t i = 0; i < LIMITS; i++)
        trial->ceiling[i] = 64 + below(8000);
    trial->caller.kind = (enum caller_kind)below(CALLER_KINDS);
    trial->caller.allowance = (struct allowance){
        .program_kb = 8,
        .tests = 8,
        .data_kb = 8,
        .ceiling = {trial->ceiling[0], trial->ceiling[1], trial->ceiling[2], trial->ceiling[3]}};
    if (!below(4))
        trial->caller.episode = (struct episode_scope){.id = "e", .languages = "python c"};
    trial->forbidden = language_ids[below(COUNT_OF(language_ids))];
    trial->most_cpu_ms = 1000 + below(8000);
    trial->least_tier = below(2) ? TIER_GVISOR : TIER_MICROVM;

    AUTO_FREE char *text =
        memory_format("{format: 1, rules: [{name: a, allow: {at_most: {cpu_ms: %u}}, tier: %s},"
                      " {name: b, forbid: {language: %s}}]}",
                      trial->most_cpu_ms, tier_names[trial->least_tier], trial->forbidden);
    struct error err;
    assert_int_equal(rules_parse(span_of(text), &trial->rules, &err), 0);

    trial->request = random_program(trial);
    if (!below(3))
        json_object_set_new(trial->request, "checker", random_program(trial));
    if (!below(3))
        json_object_set_new(trial->request, "tier", json_string(tier_names[below(TIER_RANKS)]));
}

/* NULL if the request is refused. */
static json_t *manifest_of(const struct trial *trial, const json_t *request,
                           const struct job_rules *known)
{
    AUTO_ARENA struct arena arena = {0};
    struct error err = {0};
    struct job_rules reading = *known;
    reading.caller = &trial->caller;
    struct parsed_job parsed;
    struct fields in = {.json = request, .arena = &arena, .err = &err};
    if (job_from_json(&in, &reading, &parsed) < 0)
        return NULL;
    const struct job *job = &parsed.job;
    struct decision decision = rules_decide(
        trial->rules, &(struct petition){&trial->caller, job, parsed.asks_tier, parsed.tier, 0});
    if (decision.judgement != JUDGED_ALLOWED)
        return NULL;
    struct grant program, checker;
    assert_int_equal(grant_derive(&program, job_rules_language(known, job->program.language),
                                  job->kind, &job->limits, &err),
                     0);
    if (job->checker)
        assert_int_equal(grant_derive(&checker,
                                      job_rules_language(known, job->checker->program.language),
                                      job->kind, &job->checker->limits, &err),
                         0);
    return grant_manifest(job, tier_names[decision.tier], &program, job->checker ? &checker : NULL);
}

static uint64_t figure(const json_t *object, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static void check_narrow(const struct trial *trial, const json_t *grant,
                         const struct job_rules *known)
{
    const char *id = json_text_at(grant, "language");
    const json_t *run = json_object_get(grant, "run");
    uint32_t overhead_ms = job_rules_language(known, id)->run.overhead_ms;
    assert_string_not_equal(id, trial->forbidden);
    assert_true(!trial->caller.episode.id[0] || strcmp(id, "python") == 0 || strcmp(id, "c") == 0);
    assert_in_range(figure(run, "cpu_ms") - overhead_ms, 1,
                    MIN(trial->ceiling[0], trial->most_cpu_ms));
    assert_in_range(figure(run, "wall_ms") - overhead_ms, 1, trial->ceiling[1]);
    assert_in_range(figure(run, "memory_mb"), 1, trial->ceiling[2]);
    assert_in_range(figure(grant, "output_kb"), 1, trial->ceiling[3]);
}

typedef void property_fn(const struct trial *trial, const json_t *manifest,
                         const struct job_rules *known);

static void for_allowed_jobs(property_fn *property)
{
    AUTO_ARENA struct arena arena = {0};
    struct job_rules known = {0};
    known.languages = language_builtins(&arena, &known.language_count);
    size_t allowed = 0, checked = 0;
    seed = 1;
    for (size_t i = 0; i < TRIALS; i++) {
        struct trial trial;
        make_trial(&trial);
        AUTO_JSON json_t *manifest = manifest_of(&trial, trial.request, &known);
        if (manifest)
            property(&trial, manifest, &known);
        allowed += manifest != NULL;
        checked += json_is_object(json_object_get(manifest, "checker"));
        rules_free(trial.rules);
        json_decref(trial.request);
    }
    assert_in_range(allowed, FEWEST_ALLOWED, TRIALS - FEWEST_ALLOWED);
    assert_true(checked > 0);
}

static void stays_narrow(const struct trial *trial, const json_t *manifest,
                         const struct job_rules *known)
{
    const char *tier = json_text_at(manifest, "tier");
    assert_true(strcmp(tier, "microvm") == 0 || strcmp(tier, tier_names[trial->least_tier]) == 0);
    check_narrow(trial, json_object_get(manifest, "program"), known);
    if (json_is_object(json_object_get(manifest, "checker")))
        check_narrow(trial, json_object_get(manifest, "checker"), known);
}

/* Neither the order of the request's members nor its source has a say. */
static void stays_the_same(const struct trial *trial, const json_t *manifest,
                           const struct job_rules *known)
{
    AUTO_BUFFER struct buffer sorted = {0};
    json_add_to(&sorted, trial->request, JSON_SORT_KEYS);
    AUTO_JSON json_t *request = json_loads(buffer_text(&sorted), 0, NULL);
    json_object_set_new(request, "source", json_string("other"));
    AUTO_JSON json_t *again = manifest_of(trial, request, known);
    char first[HASH_HEX_SIZE], second[HASH_HEX_SIZE];
    grant_manifest_hash(manifest, first);
    grant_manifest_hash(again, second);
    assert_string_equal(first, second);

    json_object_set_new(json_object_get(again, "program"), "output_kb", json_integer(0));
    grant_manifest_hash(again, second);
    assert_string_not_equal(first, second);
}

TEST(no_request_widens_its_manifest)
{
    for_allowed_jobs(stays_narrow);
}

TEST(the_same_job_derives_the_same_manifest)
{
    for_allowed_jobs(stays_the_same);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_request_widens_its_manifest),
        cmocka_unit_test(the_same_job_derives_the_same_manifest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
