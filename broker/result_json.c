#include "broker/result_json.h"

#include <math.h>

#include "core/dataset.h"
#include "core/hash.h"
#include "core/text.h"

const char *const job_state_words[] = {
    [JOB_QUEUED] = "queued", [JOB_RUNNING] = "running", [JOB_DONE] = "done"};

/* Whether the job ran against a suite that is not the reader's to see. A candidate that
 * holds an episode's token is not the suite's owner, even if the token's key is. */
static bool is_stranger(const struct job_view *view, const struct caller *reader)
{
    const char *owner = view->job.suite_owner;
    if (reader && reader->episode.id[0])
        return owner;
    return owner && !(reader && (reader->kind == CALLER_ADMIN || strcmp(reader->id, owner) == 0));
}

static void put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new_nocheck(object, key, value);
}

static void put_number(json_t *object, const char *key, uint64_t number)
{
    put(object, key, json_integer((json_int_t)MIN(number, (uint64_t)INT64_MAX)));
}

static json_t *verdict_json(enum verdict verdict)
{
    return verdict == VERDICT_NONE ? json_null() : json_string(verdict_names[verdict]);
}

/* Six decimals, so that thirds add up to a whole number. */
static json_t *points_json(double points)
{
    double rounded = round(points * 1e6) / 1e6;
    bool whole = rounded == floor(rounded) && rounded < 1e15;
    return whole ? json_integer((json_int_t)rounded) : json_real(rounded);
}

static json_t *stream_json(const struct stream_evidence *stream)
{
    bool truncated = stream->bytes > stream->excerpt.len;
    /* A character that the excerpt's end cuts in two does not make the output binary. */
    struct span whole = stream->excerpt;
    if (truncated)
        whole.len = text_whole_characters(whole);

    json_t *json = json_object();
    if (text_is_utf8(whole)) {
        put(json, "text",
            json_stringn_nocheck(whole.len ? (const char *)whole.data : "", whole.len));
    } else {
        AUTO_BUFFER struct buffer encoded = {0};
        base64_encode(&encoded, stream->excerpt);
        put(json, "text", json_from_bytes(stream->excerpt));
        put(json, "base64", json_stringn_nocheck(buffer_text(&encoded), encoded.len));
    }
    char of_nothing[HASH_HEX_SIZE] = "";
    if (!stream->sha256)
        hash_hex(span_of(""), of_nothing);
    put_number(json, "bytes", stream->bytes);
    put(json, "sha256", json_from_text(stream->sha256 ? stream->sha256 : of_nothing));
    put(json, "truncated", json_boolean(truncated));
    return json;
}

/* What jansson cannot hold, such as an integer beyond 64 bits, is shown as its text. */
static void put_outcome(json_t *json, struct span outcome)
{
    json_t *parsed =
        json_loadb((const char *)outcome.data, outcome.len, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    put(json, parsed ? "outcome" : "outcome_text", parsed ? parsed : json_from_bytes(outcome));
}

/* Tests may share an interpreter, so one's effects could tell of a hidden one's. */
static void put_effects(json_t *json, struct span effects, const struct job *job, bool stranger)
{
    for (size_t i = 0; effects.len && stranger && i < job->test_count; i++) {
        if (job->tests[i].hidden)
            return;
    }
    if (effects.len)
        put(json, "effects",
            json_loadb((const char *)effects.data, effects.len, JSON_ALLOW_NUL, NULL));
}

static void put_provenance(json_t *json, const struct job *job)
{
    json_t *names = json_array();
    for (size_t i = 0; i < job->datasets.count; i++)
        json_array_append_new(names, json_from_text(job->datasets.items[i]));
    put(json, "datasets", names);
    put(json, "label",
        json_string(dataset_label_names[job->classified ? LABEL_CLASSIFIED : LABEL_PUBLIC]));
}

static void put_evidence(json_t *json, const struct test_view *test)
{
    const struct test_evidence *evidence = &test->evidence;
    put(json, "pass", test->pass ? json_integer(test->pass) : json_null());
    put(json, "exit_code", evidence->exited ? json_integer(evidence->exit_code) : json_null());
    put(json, "signal", json_from_text(evidence->signal));
    put_number(json, "cpu_ms", evidence->cpu_ms);
    put_number(json, "wall_ms", evidence->wall_ms);
    put_number(json, "memory_kb", evidence->memory_kb);
    put(json, "message", json_from_text(evidence->message));
    put(json, "stdout", stream_json(&evidence->out));
    put(json, "stderr", stream_json(&evidence->err));
    if (evidence->outcome.len)
        put_outcome(json, evidence->outcome);
}

json_t *result_test_to_json(const struct job_view *view, const struct score *score, size_t index,
                            const struct caller *reader)
{
    const struct test *test = &view->job.tests[index];
    const struct test_evidence *evidence = &view->tests[index].evidence;
    bool stranger = is_stranger(view, reader);
    json_t *json = json_object();
    put(json, "id", json_from_text(evidence->id));
    put(json, "verdict", verdict_json(evidence->verdict));
    if (test->group)
        put(json, "points",
            score->tests[index].known ? points_json(score->tests[index].points) : json_null());
    if (test->hidden && stranger)
        return json;

    if (test->group)
        put(json, "group", json_from_text(test->group));
    if (test->hidden)
        put(json, "hidden", json_true());
    put_evidence(json, &view->tests[index]);
    put_effects(json, evidence->effects, &view->job, stranger);
    if (evidence->judge_message && !stranger)
        put(json, "judge_message", json_from_text(evidence->judge_message));
    return json;
}

static json_t *compile_json(const struct compile_evidence *compile)
{
    if (!compile)
        return json_null();
    json_t *json = json_object();
    put(json, "ok", json_boolean(compile->ok));
    put(json, "output", json_from_bytes(compile->output));
    put(json, "message", json_from_text(compile->message));
    put_number(json, "cpu_ms", compile->cpu_ms);
    put_number(json, "wall_ms", compile->wall_ms);
    put_number(json, "artifact_bytes", compile->artifact_bytes);
    return json;
}

/* A stranger gets no figure that a program could steer to spell out a hidden input, and no digest
 * to try guesses against. */
static json_t *pass_json(const struct pass_evidence *pass, bool stranger)
{
    json_t *json = json_object();
    put_number(json, "pass", pass->pass);
    put_number(json, "round", pass->round);
    put(json, "worker", json_from_text(pass->worker));
    put(json, "tier", json_from_text(pass->tier));
    put(json, "image", json_from_text(pass->image));
    put(json, "runtime", json_from_text(pass->runtime));
    put(json, "manifest_sha256", json_from_text(pass->manifest_sha256));
    put(json, "warm", json_boolean(pass->warm));
    put(json, "ended", json_from_text(pass->ended == ENDED_NONE ? NULL : ended_names[pass->ended]));
    if (stranger)
        return json;
    put(json, "message", json_from_text(pass->message));
    put_number(json, "started_ms", pass->started_ms);
    put_number(json, "wall_ms", pass->wall_ms);
    put(json, "evidence_sha256", json_from_text(pass->evidence_sha256));
    return json;
}

static void put_score(json_t *json, const struct job *job, const struct score *score)
{
    json_t *groups = json_array();
    for (size_t i = 0; i < job->group_count; i++) {
        json_t *group = json_object();
        put(group, "name", json_from_text(job->groups[i].name));
        put(group, "points", points_json(score->groups[i].points));
        put(group, "max_points", points_json(job->groups[i].points));
        put(group, "verdict", verdict_json(score->groups[i].verdict));
        json_array_append_new(groups, group);
    }
    put(json, "score", points_json(score->points));
    put(json, "max_score", points_json(score->max_points));
    put(json, "groups", groups);
}

static json_t *webhook_json(const struct webhook_view *webhook)
{
    json_t *json = json_object();
    put(json, "state", json_from_text(webhook->state));
    put_number(json, "attempts", webhook->attempts);
    put(json, "last_error", json_from_text(webhook->last_error));
    return json;
}

/* Once a pass has run, the message may quote a test or the checker. */
const char *result_message(const struct job_view *view, const struct caller *reader)
{
    bool has_run = view->pass_count || view->state == JOB_RUNNING;
    if (view->message && has_run && is_stranger(view, reader))
        return "the details are shown only to an admin or the suite's owner";
    return view->message;
}

json_t *result_to_json(const struct job_view *view, const struct caller *reader)
{
    AUTO_ARENA struct arena arena = {0};
    const struct job *job = &view->job;
    struct score score = score_job(view, &arena);
    bool done = view->state == JOB_DONE;

    json_t *json = json_object();
    put(json, "id", json_from_text(job->id));
    put(json, "state", json_string(job_state_words[view->state]));
    put(json, "verdict", verdict_json(done ? view->verdict : VERDICT_NONE));
    put(json, "message", json_from_text(result_message(view, reader)));
    put(json, "language", json_from_text(job->program.language));
    put_number(json, "created_ms", view->created_ms);
    /* For a stranger it would time the hidden tests. */
    bool timed = done && !is_stranger(view, reader);
    put(json, "finished_ms", timed ? json_integer((json_int_t)view->finished_ms) : json_null());
    put_number(json, "queue_ms", view->queue_ms);
    if (job->suite)
        put(json, "suite", json_from_text(job->suite));
    if (job->datasets.count)
        put_provenance(json, job);
    if (job->group_count)
        put_score(json, job, &score);
    put(json, "compile", compile_json(view->compile));
    if (view->compile)
        put_effects(json_object_get(json, "compile"), view->compile->effects, job,
                    is_stranger(view, reader));

    json_t *tests = json_array();
    for (size_t i = 0; i < job->test_count; i++)
        json_array_append_new(tests, result_test_to_json(view, &score, i, reader));
    put(json, "tests", tests);
    json_t *passes = json_array();
    for (size_t i = 0; i < view->pass_count; i++)
        json_array_append_new(passes, pass_json(&view->passes[i], is_stranger(view, reader)));
    put(json, "passes", passes);
    if (view->webhook.state)
        put(json, "webhook", webhook_json(&view->webhook));
    return json;
}
