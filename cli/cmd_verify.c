#include <errno.h>
#include <unistd.h>

#include "cli/columns.h"
#include "cli/grading.h"
#include "cli/jobs.h"
#include "cli/limit_options.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "cli/solutions.h"
#include "core/file.h"

enum { MAX_PROMISES = 16 };

static const struct command_option options[] = {
    {.name = "json", .help = "Print an array of results, each with `expected` and `verified`"},
    {0},
};

/* Those that run with the margin come last. */
struct solutions {
    struct submissions all;
    size_t plain_count;
    struct {
        const struct promise *promise;
        size_t end;
    } runs[MAX_PROMISES];
    size_t run_count;
};

static void solutions_free(struct solutions *solutions)
{
    submissions_free(&solutions->all);
}

static const struct promise *promise_of(const struct solutions *solutions, size_t index)
{
    size_t run = 0;
    while (solutions->runs[run].end <= index)
        run++;
    return solutions->runs[run].promise;
}

static void collect(struct solutions *solutions, struct problem *problem, bool with_margin)
{
    for (const struct promise *promise = solution_promises; promise->folder; promise++) {
        if (promise->with_margin != with_margin)
            continue;
        solutions_find(&solutions->all, problem, promise);
        solutions->runs[solutions->run_count].promise = promise;
        solutions->runs[solutions->run_count++].end = solutions->all.count;
    }
}

static void note_unchecked(const struct problem *problem)
{
    const struct node *folder = tree_child(problem->root, "submissions");
    for (const struct node *child = folder ? folder->first : NULL; child; child = child->next) {
        const struct promise *promise = solution_promises;
        while (promise->folder && tree_child(folder, promise->folder) != child)
            promise++;
        if (!promise->folder)
            progress_note("%s is not honoured: only the format's own folders are checked",
                          child->path);
    }
    const struct node *validators = tree_child(problem->root, "input_validators");
    if (validators && validators->first)
        progress_note("%s/ is not honoured: the inputs are not checked", validators->path);
}

static int run_all(struct grading *grading, struct solutions *solutions, struct error *err)
{
    struct submissions *all = &solutions->all;
    const struct problem *problem = &grading->problem;
    int result = grading_start(grading, all, err);
    if (result == 0)
        result = grading_run(grading, all->items, solutions->plain_count, &problem->limits,
                             "Verifying", err);
    if (result < 0)
        return result;
    struct limits longer = problem->limits;
    double margin = problem->is_package ? problem->time_rule.margin : 1;
    longer.cpu_ms = (uint32_t)MIN(longer.cpu_ms * margin, JOB_MAX_CPU_MS);
    longer.wall_ms = (uint32_t)MIN(longer.wall_ms * margin, JOB_MAX_WALL_MS);
    return grading_run(grading, all->items + solutions->plain_count,
                       all->count - solutions->plain_count, &longer, "Verifying slow ones", err);
}

static void add_row(struct columns *columns, const struct report_row *row,
                    const struct promise *promise, bool verified)
{
    AUTO_BUFFER struct buffer detail = {0};
    if (!verified && promise->with_margin && report_row_passed(row))
        buffer_add_text(&detail, "it must be too slow even for the time limit times its margin");
    else if (!verified && report_row_passed(row))
        buffer_add_text(&detail, "it passed every test");
    report_add_detail(&detail, row);
    columns_add(columns, span_of(verified ? "ok" : "FAILED"));
    columns_add(columns, span_of(row->name));
    columns_add(columns, span_of(report_verdict(row)));
    columns_add(columns, buffer_span(&detail));
}

static int show(const struct grading *grading, const struct solutions *solutions)
{
    static const char *const titles[] = {"CHECK", "SOLUTION", "VERDICT", "DETAIL"};
    AUTO_COLUMNS struct columns columns = {.count = COUNT_OF(titles)};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        columns_add(&columns, span_of(titles[i]));
    AUTO_JSON json_t *objects = json_array();
    size_t skip = strlen(tree_child(grading->problem.root, "submissions")->path) + 1;
    size_t kept = 0;
    bool lost = false;
    for (size_t i = 0; i < solutions->all.count; i++) {
        const struct submission *each = &solutions->all.items[i];
        const struct promise *promise = promise_of(solutions, i);
        const struct report_row row = {each->path,  each->path + skip, each->language,
                                       each->entry, each->result,      each->reason};
        bool verified = solutions_keeps(promise, grading->problem.is_legacy, each->result);
        kept += verified;
        lost |= grading_service_failed(each);
        add_row(&columns, &row, promise, verified);
        json_t *object = report_row_json(&row);
        json_object_set_new(object, "expected", json_string(promise->folder));
        json_object_set_new(object, "verified", json_boolean(verified));
        json_array_append_new(objects, object);
    }

    AUTO_BUFFER struct buffer out = {0};
    if (command_option(grading->call, "json")) {
        json_add_to(&out, objects, REPORT_JSON_FLAGS);
    } else {
        columns_write(&columns, &out);
        buffer_format(&out, "\n%zu of %zu solutions got the verdict that their folder names", kept,
                      solutions->all.count);
    }
    buffer_add_text(&out, "\n");
    struct error err;
    if (file_write_fd(STDOUT_FILENO, "the report", buffer_span(&out), &err) < 0)
        return command_fail(EXIT_USAGE, "%s", err.text);
    if (lost)
        return command_fail(EXIT_SERVICE, "the service or the validator failed");
    return kept == solutions->all.count ? EXIT_PASSED : EXIT_NOT_PASSED;
}

static int run(const struct invocation *call)
{
    AUTO_GRADING struct grading grading = {.call = call};
    __attribute__((cleanup(solutions_free))) struct solutions solutions = {0};
    struct error err;
    if (grading_load(&grading, call->operands.items[0], &err) < 0)
        return command_fail(EXIT_USAGE, "%s", err.text);
    collect(&solutions, &grading.problem, false);
    solutions.plain_count = solutions.all.count;
    collect(&solutions, &grading.problem, true);
    if (solutions.runs[0].end == 0)
        return command_fail(EXIT_USAGE, "%s has no solution in submissions/accepted/",
                            call->operands.items[0]);
    note_unchecked(&grading.problem);
    int result = run_all(&grading, &solutions, &err);
    return result < 0 ? command_fail(client_exit_code(result), "%s", err.text)
                      : show(&grading, &solutions);
}

const struct command command_verify = {
    .name = "verify",
    .operands = "PACKAGE",
    .summary = "Check that a package's solutions get the verdicts that their folders name",
    .details = "Exit codes: 0 they all do, 1 not all, 2 bad usage or input, 3 the service failed.",
    .options = {options, grading_options, limit_options, tier_options, jobs_options,
                client_options},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
