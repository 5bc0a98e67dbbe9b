#include "scheduler/decision.h"

#include "scheduler/order.h"

/* One decision in the making. */
struct review {
    const struct job *job;
    const struct decision_rules *rules;
    struct progress *progress;
    struct arena *arena;
    struct pass_evidence pass;
    size_t settled;               /* By this pass. */
    bool saw_failure;             /* Among those. */
    struct test_state *last_test; /* The last of those, if it failed. */
    bool refund;
};

static bool ran_to_its_end(enum verdict verdict)
{
    return verdict_passed(verdict) || verdict == VERDICT_WRONG_ANSWER ||
           verdict == VERDICT_RUNTIME_ERROR;
}

static bool failed(enum verdict verdict)
{
    return verdict != VERDICT_NONE && verdict != VERDICT_SKIPPED && !verdict_passed(verdict);
}

/* Gives a verdict that rests on no evidence. */
static void overrule(struct test_state *test, enum verdict verdict, enum test_note note)
{
    test->verdict = verdict;
    test->note = note;
    test->pass = 0;
    test->owed = false;
}

static void compare_second_run(struct test_state *test, const struct mark *mark)
{
    enum verdict verdict = (enum verdict)mark->verdict;
    test->owed = false;
    if (verdict == VERDICT_INTERNAL_ERROR) {
        overrule(test, verdict, NOTE_OUR_FAULT);
    } else if (verdict == VERDICT_CANCELLED) {
        overrule(test, verdict, NOTE_CANCELLED);
    } else if (verdict != test->verdict) {
        test->verdict = VERDICT_NONDETERMINISTIC;
        test->note = NOTE_OTHER_VERDICT;
    } else if (memcmp(test->behaviour, mark->behaviour, BEHAVIOUR_BYTES) != 0) {
        test->verdict = VERDICT_NONDETERMINISTIC;
        test->note = NOTE_OTHER_BEHAVIOUR;
    }
}

static void settle(struct review *review, const struct mark *mark)
{
    struct test_state *test = &review->progress->tests[mark->index];
    enum verdict verdict = (enum verdict)mark->verdict;
    if (review->progress->round == 2) {
        compare_second_run(test, mark);
    } else {
        test->verdict = verdict;
        test->pass = review->pass.pass;
        test->runs_twice = test->owed = review->job->rounds == 2 && ran_to_its_end(verdict);
        memcpy(test->behaviour, mark->behaviour, BEHAVIOUR_BYTES);
    }
    review->settled++;
    review->last_test = failed(verdict) ? test : NULL;
    review->saw_failure |= failed(verdict);
}

static void blame_the_sandbox(struct review *review, const char *message)
{
    review->pass.ended = ENDED_SANDBOX_FAILED;
    review->pass.message = message;
}

/* A mark for a test that was not handed out, or a second one for the same test, settles nothing. */
static void take_marks(struct review *review, struct span marks)
{
    struct mark mark;
    while (mark_next(&marks, &mark)) {
        if (mark.index < review->job->test_count &&
            progress_hands_out(review->progress, mark.index) && mark.verdict != VERDICT_NONE &&
            mark.verdict < VERDICT_COUNT)
            settle(review, &mark);
        else
            blame_the_sandbox(review, "the worker reported a test that it was not running");
    }
}

/* The index of the test that this round runs next, or test_count. */
static size_t next_test(const struct review *review)
{
    size_t count;
    const uint32_t *order = order_of_round(review->job, review->progress, review->arena, &count);
    return count ? order[0] : review->job->test_count;
}

static bool group_has_killed_test(const struct test *test, const char **groups, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (span_equal(span_of(groups[i]), span_of(test->group)))
            return true;
    }
    return false;
}

/* Tests outside any group count as one group, so a job without groups loses all the rest. */
static void skip_groups_with_killed_tests(struct review *review)
{
    const struct job *job = review->job;
    const char **groups = arena_new(review->arena, job->test_count, sizeof(*groups));
    size_t count = 0;
    for (size_t i = 0; i < job->test_count; i++) {
        if (review->progress->tests[i].killed &&
            !group_has_killed_test(&job->tests[i], groups, count))
            groups[count++] = job->tests[i].group;
    }
    for (size_t i = 0; i < job->test_count; i++) {
        if (progress_hands_out(review->progress, i) &&
            group_has_killed_test(&job->tests[i], groups, count))
            overrule(&review->progress->tests[i], VERDICT_SKIPPED, NOTE_KILL_CAP);
    }
}

/* A worker posts the killed test last. If it did not, the test that was next gets the verdict. */
static void blame_the_running_test(struct review *review, enum verdict verdict)
{
    static const uint8_t no_behaviour[BEHAVIOUR_BYTES];
    struct test_state *test = review->last_test;
    if (!test) {
        size_t index = next_test(review);
        if (index == review->job->test_count)
            return;
        settle(review, &(struct mark){(uint32_t)index, (uint8_t)verdict, no_behaviour});
        test = &review->progress->tests[index];
        if (review->progress->round == 1)
            test->note = NOTE_KILLED;
    }
    test->killed = true;
    if (review->progress->round == 1)
        test->runs_twice = test->owed = false;
    if (++review->progress->killed_passes >= review->rules->max_killed_passes)
        skip_groups_with_killed_tests(review);
}

static void end_early(struct review *review, enum verdict verdict, enum test_note note,
                      const char *message)
{
    for (size_t i = 0; i < review->job->test_count; i++) {
        if (test_is_open(&review->progress->tests[i]))
            overrule(&review->progress->tests[i],
                     verdict == VERDICT_COMPILE_ERROR ? VERDICT_SKIPPED : verdict, note);
    }
    review->progress->verdict = verdict;
    review->progress->message = message;
    review->refund = verdict == VERDICT_INTERNAL_ERROR;
}

static void assign_blame(struct review *review, bool compiled)
{
    switch (review->pass.ended) {
    case ENDED_COMPLETED:
        if (!(review->job->stop_on_failure && review->saw_failure) &&
            next_test(review) < review->job->test_count)
            blame_the_sandbox(review, "the pass ended with tests missing");
        break;
    case ENDED_COMPILE_ERROR:
        if (compiled || review->settled)
            blame_the_sandbox(review, "a program that had compiled did not compile again");
        else
            end_early(review, VERDICT_COMPILE_ERROR, NOTE_COMPILE_ERROR, NULL);
        break;
    case ENDED_TIME_LIMIT:
        blame_the_running_test(review, VERDICT_TIME_LIMIT);
        break;
    case ENDED_MEMORY_LIMIT:
        blame_the_running_test(review, VERDICT_MEMORY_LIMIT);
        break;
    case ENDED_OUTPUT_LIMIT:
        blame_the_running_test(review, VERDICT_OUTPUT_LIMIT);
        break;
    case ENDED_CRASHED:
        blame_the_running_test(review, VERDICT_RUNTIME_ERROR);
        break;
    case ENDED_STARVED:
        review->progress->starved_test = (uint32_t)next_test(review) + 1;
        break;
    case ENDED_NONE:
    case ENDED_CANCELLED:
    case ENDED_YIELDED:
    case ENDED_PASS_DEADLINE:
    case ENDED_DRAINED:
    case ENDED_WORKER_LOST:
    case ENDED_SANDBOX_FAILED:
    case ENDED_COUNT:
        break;
    }
}

static bool any_test_has_run(const struct review *review)
{
    for (size_t i = 0; i < review->job->test_count; i++) {
        if (review->progress->tests[i].pass)
            return true;
    }
    return false;
}

static void review_pass(struct review *review, const struct pass_report *report)
{
    struct progress *progress = review->progress;
    take_marks(review, report->marks);
    assign_blame(review, report->compiled || any_test_has_run(review));

    bool our_failure =
        review->pass.ended == ENDED_WORKER_LOST || review->pass.ended == ENDED_SANDBOX_FAILED;
    progress->idle_passes = review->settled ? 0 : progress->idle_passes + 1;
    if (review->settled)
        progress->strikes = 0;
    else if (our_failure && !report->blameless)
        progress->strikes++;
    /* A program can ruin its sandbox as each test ends, and must not earn free time by that. */
    if (!our_failure || (review->settled && review->pass.ended == ENDED_SANDBOX_FAILED))
        progress->spent_ms += review->pass.wall_ms;

    struct pass_evidence *passes =
        arena_new(review->arena, progress->pass_count + 1, sizeof(*passes));
    for (size_t i = 0; i < progress->pass_count; i++)
        passes[i] = progress->passes[i];
    passes[progress->pass_count++] = review->pass;
    progress->passes = passes;
}

static void skip_after_first_failure(struct review *review)
{
    bool past_failure = false;
    for (size_t i = 0; i < review->job->test_count; i++) {
        struct test_state *test = &review->progress->tests[i];
        if (past_failure && test->verdict != VERDICT_SKIPPED)
            overrule(test, VERDICT_SKIPPED, NOTE_AFTER_FAILURE);
        past_failure |= failed(test->verdict);
    }
}

static size_t count_open(const struct review *review)
{
    size_t open = 0;
    for (size_t i = 0; i < review->job->test_count; i++)
        open += test_is_open(&review->progress->tests[i]);
    return open;
}

const char *no_worker_text(const struct job *job, const char *image, struct arena *arena)
{
    const char *checker = job->checker ? job->checker->program.language : job->program.language;
    bool two = strcmp(checker, job->program.language) != 0;
    AUTO_BUFFER struct buffer sets = {0};
    for (size_t i = 0; i < job->datasets.count; i++)
        buffer_format(&sets, "%s%s", i ? ", " : " with the data sets ", job->datasets.items[i]);
    if (sets.len && !job->classified)
        buffer_add_text(&sets, " as public");
    return arena_format(arena, "no worker offers %s%s%s%s%s%s", job->program.language,
                        image ? " in the image that this job began with, " : "", image ? image : "",
                        two ? " together with the checker's language, " : "", two ? checker : "",
                        buffer_text(&sets));
}

static const char *give_up_text(const struct review *review, enum job_stop stop)
{
    const struct progress *progress = review->progress;
    if (stop == STOP_NO_WORKER)
        return no_worker_text(review->job, review->pass.image, review->arena);
    if (stop == STOP_TOO_OLD)
        return "the service was too busy to finish a job without a key in time";
    if (stop == STOP_DAMAGED)
        return "the job's stored record is damaged";
    if (progress->strikes < MAX_STRIKES && progress->idle_passes < MAX_IDLE_PASSES)
        return NULL;
    return arena_format(
        review->arena, "%u passes in a row settled no test; the last: %s", progress->idle_passes,
        review->pass.message ? review->pass.message : ended_names[review->pass.ended]);
}

/* For a job that has open tests. */
static void end_if_it_must(struct review *review, enum job_stop stop)
{
    struct progress *progress = review->progress;
    const char *giving_up = give_up_text(review, stop);
    if (stop == STOP_CANCELLED) {
        end_early(review, VERDICT_CANCELLED, NOTE_CANCELLED, NULL);
    } else if (giving_up) {
        end_early(review, VERDICT_INTERNAL_ERROR, NOTE_OUR_FAULT, giving_up);
    } else if (progress->spent_ms >= review->rules->budget_ms) {
        progress->message = test_note_text(NOTE_BUDGET);
        for (size_t i = 0; i < review->job->test_count; i++) {
            if (test_is_open(&progress->tests[i]))
                overrule(&progress->tests[i], VERDICT_SKIPPED, NOTE_BUDGET);
        }
    }
}

static enum verdict job_verdict(const struct review *review)
{
    bool skipped = false, compared = false;
    for (size_t i = 0; i < review->job->test_count; i++) {
        enum verdict verdict = review->progress->tests[i].verdict;
        if (failed(verdict))
            return verdict;
        skipped |= verdict == VERDICT_SKIPPED;
        compared |= verdict == VERDICT_ACCEPTED;
    }
    if (skipped)
        return VERDICT_SKIPPED;
    return compared ? VERDICT_ACCEPTED : VERDICT_OK;
}

struct decision decide(const struct job *job, const struct decision_rules *rules,
                       const struct pass_report *report, struct progress *progress,
                       struct arena *arena)
{
    struct review review = {
        .job = job, .rules = rules, .progress = progress, .arena = arena, .pass = report->pass};
    if (report->pass.ended != ENDED_NONE)
        review_pass(&review, report);
    if (job->stop_on_failure)
        skip_after_first_failure(&review);
    if (count_open(&review))
        end_if_it_must(&review, report->stop);

    struct decision decision = {.settled = job->test_count - count_open(&review)};
    if (decision.settled == job->test_count) {
        if (progress->verdict == VERDICT_NONE)
            progress->verdict = job_verdict(&review);
        decision.finished = true;
        decision.refund = review.refund;
        return decision;
    }
    if (next_test(&review) == job->test_count) {
        progress->round = 2;
        progress->starved_test = 0;
    }
    decision.tests = order_of_round(job, progress, arena, &decision.test_count);
    decision.starved_before = progress->starved_test == decision.tests[0] + 1;
    return decision;
}
