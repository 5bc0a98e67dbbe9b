#include <errno.h>

#include "cli/data_options.h"
#include "cli/grading.h"
#include "cli/jobs.h"
#include "cli/limit_options.h"
#include "cli/progress.h"
#include "cli/report_formats.h"
#include "core/text.h"

static const struct command_option options[] = {
    {.name = "json", .help = "Print an array of results in place of the table"},
    {.name = "csv", .value = "FILE", .help = "Also write the marks for a spreadsheet"},
    {.name = "junit", .value = "FILE", .help = "Also write JUnit XML"},
    {.name = "html", .value = "FILE", .help = "Also write one web page, with a grid and diffs"},
    {.name = "language", .value = "ID", .help = "Default: by each file's ending"},
    {.name = "entry", .value = "NAME", .help = "The file that starts a student's folder"},
    {.name = "folders",
     .value = "WHAT",
     .help = "What each folder or zip given is: class, student or auto (default)"},
    {.name = "fresh", .help = "Grade everything again, even what a stopped run has done"},
    {0},
};

static int find_submissions(const struct grading *grading, struct submissions *submissions,
                            struct error *err)
{
    static const char *const meanings[] = {"auto", "class", "student"};
    const struct invocation *call = grading->call;
    const char *folders = command_option(call, "folders");
    int meaning = folders ? text_find(meanings, COUNT_OF(meanings), folders) : FOLDERS_AUTO;
    if (meaning < 0)
        return error_set(err, EINVAL, "--folders must be class, student or auto, not %s", folders);
    *submissions = (struct submissions){.language = command_option(call, "language"),
                                        .entry = command_option(call, "entry"),
                                        .problem = grading->problem.stem,
                                        .folders = (enum folder_meaning)meaning};
    return submissions_find(
        submissions, (struct texts){call->operands.items + 1, call->operands.count - 1}, err);
}

/* The length of the folder that every path starts with. */
static size_t shared_length(const struct submissions *submissions)
{
    const char *first = submissions->items[0].path;
    size_t len = strlen(first);
    for (size_t i = 0; i < submissions->count; i++) {
        const char *path = submissions->items[i].path;
        while (len && (first[len - 1] != '/' || strncmp(first, path, len) != 0 || !path[len]))
            len--;
    }
    return len;
}

static struct report make_report(const struct problem *problem,
                                 const struct submissions *submissions, struct arena *arena)
{
    struct report_test *tests = arena_new(arena, problem->test_count, sizeof(*tests));
    for (size_t i = 0; i < problem->test_count; i++) {
        const struct problem_test *test = &problem->tests[i];
        tests[i] = (struct report_test){test->id, test->group, &test->input, &test->expected};
    }
    struct report_row *rows = arena_new(arena, submissions->count, sizeof(*rows));
    size_t shared = shared_length(submissions);
    for (size_t i = 0; i < submissions->count; i++) {
        const struct submission *each = &submissions->items[i];
        rows[i] = (struct report_row){.path = each->path,
                                      .name = each->path + shared,
                                      .language = each->language,
                                      .entry = each->entry,
                                      .result = each->result,
                                      .reason = each->reason};
    }
    return (struct report){.problem = problem->name,
                           .tests = tests,
                           .test_count = problem->test_count,
                           .rows = rows,
                           .row_count = submissions->count,
                           .scored = json_object_get(problem->fields, "groups") != NULL,
                           .has_checker = json_object_get(problem->fields, "checker") != NULL,
                           .notes = problem->notes,
                           .note_count = problem->note_count};
}

static int stop_early(const struct grading *grading, const struct submissions *submissions,
                      int result, const struct error *err)
{
    size_t done = 0;
    for (size_t i = 0; i < submissions->count; i++)
        done += submissions->items[i].result != NULL;
    int code = command_fail(client_exit_code(result), "%s", err->text);
    if (done && grading->journal)
        progress_note("%zu of %zu are graded and saved; the same command goes on from there", done,
                      submissions->count);
    return code;
}

static int finish(struct grading *grading, const struct submissions *submissions)
{
    AUTO_ARENA struct arena arena = {0};
    const struct report report = make_report(&grading->problem, submissions, &arena);
    struct error err;
    if (report_formats_write(grading->call, &report, &err) < 0)
        return stop_early(grading, submissions, -EINVAL, &err);
    grading_finish(grading, submissions);
    size_t passed = 0;
    size_t lost = 0;
    for (size_t i = 0; i < report.row_count; i++) {
        passed += report_row_passed(&report.rows[i]);
        lost += grading_service_failed(&submissions->items[i]);
    }
    if (lost)
        return command_fail(EXIT_SERVICE,
                            "the service or the validator failed on %zu of %zu submissions", lost,
                            report.row_count);
    return passed == report.row_count ? EXIT_PASSED : EXIT_NOT_PASSED;
}

static int run(const struct invocation *call)
{
    AUTO_GRADING struct grading grading = {.call = call};
    AUTO_SUBMISSIONS struct submissions submissions = {0};
    struct error err;
    if (report_formats_check(call, &err) < 0 ||
        grading_load(&grading, call->operands.items[0], &err) < 0 ||
        find_submissions(&grading, &submissions, &err) < 0)
        return command_fail(EXIT_USAGE, "%s", err.text);

    grading_open_journal(&grading, command_option(call, "fresh") != NULL);
    size_t resumed = grading_resume(&grading, &submissions);
    if (resumed)
        progress_note("resuming: %zu of %zu were graded before; --fresh starts again", resumed,
                      submissions.count);
    int result = grading_start(&grading, &submissions, &err);
    if (result == 0)
        result = grading_run(&grading, submissions.items, submissions.count,
                             &grading.problem.limits, "Grading", &err);
    return result < 0 ? stop_early(&grading, &submissions, result, &err)
                      : finish(&grading, &submissions);
}

const struct command command_grade = {
    .name = "grade",
    .operands = "PROBLEM SUBMISSION...",
    .summary = "Grade submissions against a folder of tests or a problem package",
    .details =
        "PROBLEM is a folder or zip of NAME.in with NAME.ans or NAME.out, or a Kattis/ICPC "
        "package.\n"
        "A SUBMISSION is a source file, a student's folder or zip, or a folder or zip of those.\n"
        "After Ctrl-C or a crash, the same command goes on where it stopped.\n"
        "Exit codes: 0 all accepted, 1 not all, 2 bad usage or input, 3 the service failed.",
    .options = {options, grading_options, limit_options, data_options, tier_options, jobs_options,
                client_options},
    .min_operands = 2,
    .max_operands = SIZE_MAX,
    .run = run,
};
