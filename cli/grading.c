#include "cli/grading.h"

#include <errno.h>
#include <unistd.h>

#include "cli/data_options.h"
#include "cli/jobs.h"
#include "cli/limit_options.h"
#include "cli/package.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "cli/solutions.h"
#include "core/file.h"
#include "core/text.h"

enum {
    /* Of each stream, for diffs: this much of a test, or less to keep a result near its total. */
    RETURN_KB = 16,
    RETURN_TOTAL_KB = 256,
    TIMING_CPU_MS = 15000, /* What an accepted solution gets while it is timed. */
    FALLBACK_CPU_MS = 2000,
};

const struct command_option grading_options[] = {
    {.name = "compare",
     .value = "MODE",
     .help = "For a plain folder: lines (default), exact, tokens"},
    {.name = "validator-flags",
     .value = "FLAGS",
     .help = "For a plain folder: compare as a package does, e.g. \"float_tolerance 1e-6\""},
    {.name = "no-normalize", .help = "Send test data byte for byte, with any BOM and CRLF"},
    {0},
};

void grading_free(struct grading *grading)
{
    client_close(&grading->client);
    journal_close(&grading->journal);
    submissions_free(&grading->accepted);
    problem_free(&grading->problem);
}

static int read_compare(struct problem *problem, const struct invocation *call, struct error *err)
{
    const char *mode = command_option(call, "compare");
    const char *flags = command_option(call, "validator-flags");
    if (!mode && !flags)
        return 0;
    if (problem->is_package)
        return error_set(err, EINVAL, "--%s is for plain folders: a package says how to compare",
                         mode ? "compare" : "validator-flags");
    if (mode && flags)
        return error_set(err, EINVAL, "give --compare or --validator-flags, not both");
    if (mode && text_find(compare_mode_names, COMPARE_TOKENS + 1, mode) < 0)
        return error_set(err, EINVAL, "--compare must be lines, exact or tokens, not %s", mode);
    json_t *compare = mode ? json_pack("{ss}", "mode", mode) : NULL;
    AUTO_JSON json_t *words = flags ? words_split(flags) : NULL;
    if (flags && package_compare(words, true, &compare, err) < 0)
        return error_wrap(err, -EINVAL, "--validator-flags");
    json_object_set_new(problem->fields, "compare", compare);
    return 0;
}

/* No submission could pass, and each would be blamed for it. */
static int check_answers_fit(struct problem *problem, struct error *err)
{
    enum { SERVICE_DEFAULT_KB = 8192 };
    if (json_object_get(problem->fields, "checker"))
        return 0;
    const struct content *largest = &problem->tests[0].expected;
    for (size_t i = 0; i < problem->test_count; i++)
        if (problem->tests[i].expected.size > largest->size)
            largest = &problem->tests[i].expected;
    uint32_t *limit_kb = &problem->limits.output_kb;
    if (!*limit_kb && 2 * largest->size > SERVICE_DEFAULT_KB * KIB)
        *limit_kb = (uint32_t)MIN(2 * largest->size / KIB, JOB_MAX_OUTPUT_KB);
    if (!*limit_kb || largest->size <= *limit_kb * KIB)
        return 0;
    char sha256[HASH_HEX_SIZE];
    uint64_t size = 0;
    int result = content_measure(largest, sha256, &size, err);
    if (result == 0 && size > *limit_kb * KIB)
        problem_note(problem, "%s is larger than the output limit of %u KiB: see --output-kb",
                     largest->name, *limit_kb);
    return result;
}

/* They are no part of the problem, but a result with them does not stand for one without. */
static void fingerprint_data_options(struct grading *grading)
{
    AUTO_JSON json_t *given = json_object();
    data_options_add(given, grading->call);
    if (json_object_size(given) == 0)
        return;
    AUTO_BUFFER struct buffer text = {0};
    buffer_add_text(&text, grading->fingerprint);
    json_add_to(&text, given, JSON_SORT_KEYS);
    hash_hex(buffer_span(&text), grading->fingerprint);
}

int grading_load(struct grading *grading, const char *path, struct error *err)
{
    const struct invocation *call = grading->call;
    struct problem *problem = &grading->problem;
    struct jobs jobs = {0};
    if (jobs_read_options(&jobs, call, err) < 0 ||
        problem_load(problem, path, !command_option(call, "no-normalize"), err) < 0 ||
        limit_options_read(&problem->limits, call, err) < 0 ||
        tier_options_apply(NULL, call, err) < 0 || read_compare(problem, call, err) < 0 ||
        check_answers_fit(problem, err) < 0 ||
        problem_fingerprint(problem, grading->fingerprint, err) < 0)
        return -EINVAL;
    const char *tier = command_option(call, "tier");
    if (tier) { /* Results from behind another wall are not this run's. */
        AUTO_FREE char *both = memory_format("%s %s", grading->fingerprint, tier);
        hash_hex(span_of(both), grading->fingerprint);
    }
    fingerprint_data_options(grading);
    grading->window = jobs.window;
    if (problem->is_package && !problem->limits.cpu_ms)
        solutions_find(&grading->accepted, problem, &solution_promises[0]);
    for (size_t i = 0; i < problem->note_count; i++)
        progress_note("%s", problem->notes[i]);
    return 0;
}

/* Jobs' idempotency keys come from this, so a resumed command meets those that were under way. */
static void begin_run(struct journal *journal)
{
    char id[33];
    hash_random_hex(id, sizeof(id));
    AUTO_JSON json_t *value = json_string(id);
    journal_put(journal, "run", value);
}

void grading_open_journal(struct grading *grading, bool fresh)
{
    const char *url = client_url(grading->call);
    AUTO_FREE char *identity = memory_format("%s %s", grading->fingerprint, url ? url : "");
    char name[HASH_HEX_SIZE];
    hash_hex(span_of(identity), name);
    grading->journal = journal_open(name, fresh);
    if (!journal_get(grading->journal, "run"))
        begin_run(grading->journal);
    json_int_t derived_ms = json_integer_value(journal_get(grading->journal, "cpu_ms"));
    if (derived_ms > 0 && derived_ms <= JOB_MAX_CPU_MS)
        grading->problem.limits.cpu_ms = (uint32_t)derived_ms;
}

static void journal_key(const struct submission *submission, char key[HASH_HEX_SIZE])
{
    AUTO_BUFFER struct buffer text = {0};
    json_add_to(&text, submission->program, JSON_COMPACT | JSON_SORT_KEYS);
    hash_hex(buffer_span(&text), key);
}

static bool is_open(const struct submission *submission)
{
    return !submission->result && !submission->reason;
}

size_t grading_resume(struct grading *grading, struct submissions *submissions)
{
    size_t count = 0;
    for (size_t i = 0; i < submissions->count; i++) {
        struct submission *submission = &submissions->items[i];
        if (!is_open(submission))
            continue;
        char key[HASH_HEX_SIZE];
        journal_key(submission, key);
        submission->result = json_incref(journal_get(grading->journal, key));
        count += submission->result != NULL;
    }
    return count;
}

bool grading_service_failed(const struct submission *submission)
{
    return report_judge_failed(submission->result);
}

void grading_finish(struct grading *grading, const struct submissions *submissions)
{
    for (size_t i = 0; i < submissions->count; i++) {
        if (grading_service_failed(&submissions->items[i])) {
            begin_run(grading->journal);
            return;
        }
    }
    journal_remove(grading->journal);
}

struct round {
    struct grading *grading;
    struct submission *items;
    json_t *fields;
    bool journaled;
};

static json_t *make_cb(void *context, size_t index)
{
    const struct round *round = context;
    if (!is_open(&round->items[index]))
        return NULL;
    json_t *job = json_copy(round->items[index].program);
    json_object_update(job, round->fields);
    return job;
}

static void done_cb(void *context, size_t index, json_t *result, const char *refusal)
{
    const struct round *round = context;
    struct submission *submission = &round->items[index];
    submission->result = json_incref(result);
    submission->reason = arena_string(&round->grading->problem.forest.arena, refusal);
    bool classified =
        span_equal(json_span(json_object_get(result, "label")), span_of("classified"));
    if (result && round->journaled && !classified && !grading_service_failed(submission)) {
        char key[HASH_HEX_SIZE];
        journal_key(submission, key);
        journal_put(round->grading->journal, key, result);
    }
}

int grading_run(struct grading *grading, struct submission *items, size_t count,
                const struct limits *limits, const char *label, struct error *err)
{
    size_t open = 0;
    for (size_t i = 0; i < count; i++)
        open += is_open(&items[i]);
    if (open == 0)
        return 0;
    AUTO_JSON json_t *fields = NULL;
    int result = problem_send(&grading->problem, grading->client, limits, &fields, err);
    if (result == 0)
        result = tier_options_apply(fields, grading->call, err);
    if (result < 0)
        return result;
    size_t return_kb = MAX(MIN(RETURN_TOTAL_KB / grading->problem.test_count, RETURN_KB), 1);
    if (limits->output_kb)
        return_kb = MIN(return_kb, limits->output_kb);
    json_object_set_new(fields, "return_kb", json_integer((json_int_t)return_kb));
    json_object_set_new(fields, "priority", json_string("batch"));
    data_options_add(fields, grading->call);

    /* Solutions that are being timed run under another limit than the journal's results. */
    struct round round = {grading, items, fields, .journaled = items != grading->accepted.items};
    const struct jobs jobs = {
        .count = count,
        .window = grading->window,
        .label = label,
        .run_id = round.journaled ? json_string_value(journal_get(grading->journal, "run")) : NULL,
        .make = make_cb,
        .done = done_cb,
        .context = &round,
    };
    result = jobs_run(grading->client, &jobs, err);
    if (result == -EINVAL && text_starts_with(err->field, "limits"))
        error_wrap(err, result, "the service refuses a limit, which an option can lower");
    return result;
}

static int derive_time_limit(struct grading *grading, struct error *err)
{
    struct problem *problem = &grading->problem;
    struct submissions *accepted = &grading->accepted;
    struct limits limits = problem->limits;
    limits.cpu_ms = TIMING_CPU_MS;
    int result = grading_run(grading, accepted->items, accepted->count, &limits, "Timing", err);
    if (result < 0)
        return result;
    json_int_t slowest_ms = -1;
    for (const struct submission *each = accepted->items; each < accepted->items + accepted->count;
         each++) {
        const json_t *tests = json_object_get(each->result, "tests");
        if (!solutions_keeps(&solution_promises[0], false, each->result)) {
            const char *verdict = json_text_at(each->result, "verdict");
            progress_note("%s has no say in the time limit: %s", each->path,
                          verdict ? verdict : each->reason);
            continue;
        }
        for (size_t i = 0; i < json_array_size(tests); i++)
            slowest_ms =
                MAX(slowest_ms,
                    json_integer_value(json_object_get(json_array_get(tests, i), "cpu_ms")));
    }
    if (slowest_ms < 0) {
        problem->limits.cpu_ms = FALLBACK_CPU_MS;
        problem_note(problem,
                     "there is no time limit and no accepted solution to derive one from, "
                     "so it is %d ms: see --cpu-ms",
                     FALLBACK_CPU_MS);
        progress_note("%s", problem->notes[problem->note_count - 1]);
        return 0;
    }
    problem->limits.cpu_ms = solutions_time_limit_ms(&problem->time_rule, (uint64_t)slowest_ms);
    progress_note("the time limit is %u ms: the slowest accepted solution took %lld ms, times %g",
                  problem->limits.cpu_ms, slowest_ms, problem->time_rule.multiplier);
    AUTO_JSON json_t *value = json_integer(problem->limits.cpu_ms);
    journal_put(grading->journal, "cpu_ms", value);
    return 0;
}

/* The languages that a private stack is to load. */
struct needs {
    const char *images; /* NULL with a URL: then the service knows what it has. */
    const char *languages[64];
    size_t count;
};

static bool need(struct needs *needs, const char *language)
{
    if (!needs->images || text_find(needs->languages, needs->count, language) >= 0)
        return true;
    AUTO_FREE char *path = memory_format("%s/%s/image.json", needs->images, language);
    if (access(path, F_OK) < 0 || needs->count == COUNT_OF(needs->languages))
        return false;
    needs->languages[needs->count++] = language;
    return true;
}

#define NO_IMAGE "the image for %s is not built; as root, run: stockade image build %s"

/* Returns how many submissions are left to run. */
static size_t need_all(struct needs *needs, struct submissions *submissions)
{
    size_t open = 0;
    for (size_t i = 0; i < submissions->count; i++) {
        struct submission *each = &submissions->items[i];
        if (is_open(each) && !need(needs, each->language))
            each->reason =
                arena_format(&submissions->forest.arena, NO_IMAGE, each->language, each->language);
        open += is_open(each);
    }
    return open;
}

int grading_start(struct grading *grading, struct submissions *submissions, struct error *err)
{
    const char *images = config_text(grading->call->config, "worker.images");
    AUTO_FREE char *folder = *images ? memory_string(images) : file_beside_executable("images");
    struct needs needs = {.images = client_url(grading->call) ? NULL : folder};
    if (need_all(&needs, submissions) == 0)
        return 0;
    bool derives = grading->problem.is_package && !grading->problem.limits.cpu_ms;
    if (derives)
        need_all(&needs, &grading->accepted);
    const char *checker =
        json_text_at(json_object_get(grading->problem.fields, "checker"), "language");
    if (checker && !need(&needs, checker))
        return error_set(err, EIO, "the validator cannot run: " NO_IMAGE, checker, checker);

    int result = client_open(&grading->client, grading->call,
                             (struct texts){needs.languages, needs.count}, err);
    if (result < 0)
        return result;
    client_catch_interrupts(grading->client);
    return derives ? derive_time_limit(grading, err) : 0;
}
