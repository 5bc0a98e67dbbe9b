#include "broker/submit.h"

#include <errno.h>

#include "broker/catalog.h"
#include "broker/datasets.h"
#include "broker/gate.h"
#include "broker/stored.h"
#include "broker/suite_reads.h"
#include "core/hash.h"
#include "core/text.h"

enum { IDEMPOTENCY_KEY_MAX_BYTES = 255 };

struct load {
    struct request *request;
    struct job_source source;
    submit_loaded_fn *done;
    void *arg;
    const struct suite *suite;
    struct parsed_job *parsed;
};

static struct job_rules rules_for(const struct load *load, const struct catalog_view *view)
{
    return (struct job_rules){load->source.caller, view->languages, view->count,
                              load->source.in_batch, load->suite};
}

static int check_webhook(const struct fields *in, const struct config *config, const char *url)
{
    struct error cause = {0};
    if (!url || webhook_url_check(config, url, &cause) == 0)
        return 0;
    const char *prefix = "webhook: ";
    return fields_fail(in, EINVAL, "webhook", "%s",
                       cause.text + (text_starts_with(cause.text, prefix) ? strlen(prefix) : 0));
}

/* The store names fields from the job's top, which need not be the request's. */
static void refuse_stored(const struct load *load, int result, const struct error *cause)
{
    struct error err = *cause;
    struct fields in = {.err = &err};
    text_copy(in.path, sizeof(in.path), load->source.path);
    if (cause->field[0])
        fields_fail(&in, -result, cause->field, "%s",
                    cause->text + strlen(cause->field) + strlen(": "));
    struct problem problem;
    stored_problem(&problem, result, &err);
    load->done(load->request, &problem, NULL, load->arg);
}

static void registered_cb(const redisReply *reply, const struct error *failure, void *arg)
{
    (void)failure;
    struct load *load = arg;
    struct error err = {0};
    struct fields in = {.err = &err};
    text_copy(in.path, sizeof(in.path), load->source.path);
    int result = reply ? datasets_admit(&in, reply, load->source.caller, load->parsed)
                       : error_set(&err, EAGAIN, "the register of data sets cannot be read now");
    struct problem problem;
    if (result < 0)
        problem_from_error(&problem, result, &err);
    load->done(load->request, result < 0 ? &problem : NULL, result < 0 ? NULL : load->parsed,
               load->arg);
}

static void find_datasets(struct load *load)
{
    if (load->parsed->job.datasets.count)
        datasets_fetch(load->request->broker->redis, &load->parsed->job, registered_cb, load);
    else
        load->done(load->request, NULL, load->parsed, load->arg);
}

static void sized_cb(int result, const struct error *err, void *arg)
{
    struct load *load = arg;
    if (result < 0)
        refuse_stored(load, result, err);
    else
        find_datasets(load);
}

/* Loading reads the suite, then the catalog, parses, finds the sizes of blobs, and last looks
 * up the data sets. */
static void parse(struct load *load, const struct catalog_view *view)
{
    struct request *request = load->request;
    struct error err = {0};
    struct fields in = {.json = load->source.json, .arena = load->source.arena, .err = &err};
    text_copy(in.path, sizeof(in.path), load->source.path);
    struct job_rules rules = rules_for(load, view);
    struct parsed_job *parsed = arena_new(in.arena, 1, sizeof(*parsed));

    const char *id = json_text_at(in.json, "language");
    request->language =
        id && job_rules_language(&rules, id) ? arena_string(&request->arena, id) : NULL;
    int result = job_from_json(&in, &rules, parsed);
    if (result == 0)
        result = check_webhook(&in, request->broker->config, parsed->webhook);
    struct job *job = &parsed->job;
    load->parsed = parsed;
    bool names_blobs = result == 0 && !job->suite && tests_count_blobs(job->tests, job->test_count);
    /* A blob's id is its hash, so naming one would test a guess at the key's hidden data. */
    if (names_blobs && load->source.caller->episode.id[0])
        result = error_set(&err, EACCES, "an episode's token cannot name a blob");
    if (names_blobs && result == 0) {
        struct store store = stored_for(request, load->source.caller);
        store_size_blobs(&store, job->tests, job->test_count, sized_cb, load);
        return;
    }
    if (result == 0) {
        find_datasets(load);
        return;
    }
    struct problem problem;
    problem_from_error(&problem, result, &err);
    load->done(request, &problem, NULL, load->arg);
}

static void catalog_cb(const struct queue_outcome *outcome, const struct catalog_view *view,
                       void *arg)
{
    struct load *load = arg;
    if (view) {
        parse(load, view);
        return;
    }
    struct problem problem;
    problem_from_outcome(&problem, outcome);
    load->done(load->request, &problem, NULL, load->arg);
}

static bool names_other_language(const json_t *program, const struct job_rules *rules)
{
    const char *id = json_text_at(program, "language");
    return id && !job_rules_language(rules, id);
}

static void find_languages(struct load *load)
{
    struct request *request = load->request;
    struct catalog_view builtin = catalog_builtin(request->broker->catalog);
    struct job_rules rules = rules_for(load, &builtin);
    if (!request->broker->stopping &&
        (names_other_language(load->source.json, &rules) ||
         names_other_language(json_object_get(load->source.json, "checker"), &rules)))
        catalog_read(request->broker->catalog, catalog_cb, load);
    else
        parse(load, &builtin);
}

static void suite_cb(int result, struct suite *suite, const struct error *cause, void *arg)
{
    struct load *load = arg;
    struct error err = *cause;
    if (result == -ENOENT || (suite && suite_access(suite, load->source.caller) == SUITE_NO_ACCESS))
        result = error_field(&err, ENOENT, "suite", "there is no such suite that you may run");
    load->suite = suite;
    if (result < 0)
        refuse_stored(load, result, &err);
    else
        find_languages(load);
}

void submit_load(struct request *request, const struct job_source *source, submit_loaded_fn *done,
                 void *arg)
{
    struct load *load = arena_new(&request->arena, 1, sizeof(*load));
    *load = (struct load){.request = request, .source = *source, .done = done, .arg = arg};
    load->source.caller = source->caller ? source->caller : &request->caller;
    load->source.arena = source->arena ? source->arena : &request->arena;
    load->source.path = arena_string(&request->arena, source->path);

    const char *suite = json_text_at(source->json, "suite");
    suite_reads_release(request); /* A batch's earlier entry may have had one. */
    if (suite && hash_is_hex(suite, HASH_HEX_SIZE - 1))
        suite_reads_get(request, suite, load->source.arena, suite_cb, load);
    else
        find_languages(load);
}

struct enqueue {
    struct request *request;
    bool own; /* The request's caller pays, so the usage is theirs to see. */
    submit_queued_fn *done;
    void *arg;
};

static void admitted_cb(const struct admission *admission, void *arg)
{
    const struct enqueue *enqueue = arg;
    if (enqueue->own && admission->usage.reset_s)
        request_add_usage(enqueue->request, &admission->usage);
    if (admission->outcome.status == QUEUE_OK) {
        enqueue->done(enqueue->request, NULL, admission->job_id, admission->repeated, enqueue->arg);
        return;
    }
    struct problem problem;
    problem_from_outcome(&problem, &admission->outcome);
    enqueue->done(enqueue->request, &problem, NULL, false, enqueue->arg);
}

void submit_enqueue(struct request *request, const struct parsed_job *parsed,
                    const struct submit_options *options, submit_queued_fn *done, void *arg)
{
    if (request->broker->stopping) {
        struct problem problem;
        problem_set(&problem, 503, "unavailable", "the broker is stopping");
        done(request, &problem, NULL, false, arg);
        return;
    }
    struct submit_options given = options ? *options : (struct submit_options){0};
    const struct caller *caller = given.caller ? given.caller : &request->caller;
    struct decision decision = gate_decide(request->broker, caller, parsed, given.sinks);
    if (decision.judgement != JUDGED_ALLOWED) {
        struct problem problem;
        gate_problem(&decision, &problem);
        gate_refuse(request->broker, caller, &parsed->job, &decision);
        done(request, &problem, NULL, false, arg);
        return;
    }
    char id[JOB_ID_SIZE];
    hash_random_hex(id, sizeof(id));
    struct job job = parsed->job;
    job.id = given.job_id ? given.job_id : id;
    job.caller = caller->id;
    job.who = caller->who;
    job.tier = tier_names[decision.tier];
    job.episode = caller->episode.id[0] ? caller->episode.id : NULL;
    job.kind = caller->kind;
    job.retain = caller->allowance.retain;
    if (caller->kind == CALLER_ANONYMOUS)
        job.job_class = CLASS_ANONYMOUS;

    struct enqueue *enqueue = arena_new(&request->arena, 1, sizeof(*enqueue));
    *enqueue = (struct enqueue){request, strcmp(caller->id, request->caller.id) == 0, done, arg};
    struct submission submission = {
        .job = &job,
        .caller = caller,
        .idempotency_key = given.idempotency_key,
        .request_sha256 = given.request_sha256,
        .webhook_url = parsed->webhook,
    };
    queue_submit(request->broker->queue, &submission, admitted_cb, enqueue);
}

static int hash_cb(const char *bytes, size_t len, void *hasher)
{
    hasher_add(hasher, (struct span){(const uint8_t *)bytes, len});
    return 0;
}

int submit_read_idempotency(struct request *request, struct submit_options *options,
                            struct error *err)
{
    const char *key = request_header(request, "Idempotency-Key");
    if (!key)
        return 0;
    if (!key[0] || strlen(key) > IDEMPOTENCY_KEY_MAX_BYTES)
        return error_field(err, EINVAL, "Idempotency-Key", "must have 1 to %d bytes",
                           IDEMPOTENCY_KEY_MAX_BYTES);
    char *digest = arena_new(&request->arena, 1, HASH_HEX_SIZE);
    struct hasher *hasher = hasher_new();
    /* A retry is the same request even if its client lays the JSON out differently. */
    if (request->json)
        json_dump_callback(request->json, hash_cb, hasher, JSON_COMPACT | JSON_SORT_KEYS);
    hasher_hex(hasher, digest);
    hasher_free(hasher);
    options->idempotency_key = key;
    options->request_sha256 = digest;
    return 0;
}
