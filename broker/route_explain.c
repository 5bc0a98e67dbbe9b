/* POST /v1/explain: what would become of a job, at no cost and with no effect. */
#include <errno.h>

#include "broker/catalog.h"
#include "broker/gate.h"
#include "broker/policy_file.h"
#include "broker/routes.h"
#include "broker/submit.h"
#include "core/grant.h"

struct explaining {
    struct request *request;
    struct parsed_job *parsed;
};

/* A worker goes by its image's own description of the language, so that comes first. */
static const struct language *find_language(const struct catalog_view *view, const char *id,
                                            struct arena *arena)
{
    struct language *offered = arena_new(arena, 1, sizeof(*offered));
    struct error err;
    const struct language *found = NULL;
    for (size_t i = 0; i < view->count; i++)
        if (strcmp(view->languages[i].id, id) == 0)
            found = &view->languages[i];
    for (size_t i = 0; i < view->fleet->worker_count; i++) {
        const struct worker_view *worker = &view->fleet->workers[i];
        for (size_t k = 0; !worker->draining && !worker->trouble && k < worker->offer_count; k++)
            if (strcmp(worker->offers[k].language, id) == 0 &&
                language_parse(worker->offers[k].yaml, arena, offered, &err) == 0)
                return offered;
    }
    return found;
}

static int derive(struct request *request, const struct catalog_view *view,
                  const struct program *program, const struct limits *limits, struct grant *grant,
                  struct error *err)
{
    const struct language *language = find_language(view, program->language, &request->arena);
    if (!language)
        return error_set(err, EAGAIN, "no worker offers %s any more", program->language);
    return grant_derive(grant, language, request->caller.kind, limits, err);
}

static int add_manifest(json_t *answer, const struct explaining *explaining,
                        const struct catalog_view *view, const char *tier, struct error *err)
{
    struct request *request = explaining->request;
    const struct job *job = &explaining->parsed->job;
    struct grant program, checker;
    int result = derive(request, view, &job->program, &job->limits, &program, err);
    if (result == 0 && job->checker)
        result =
            derive(request, view, &job->checker->program, &job->checker->limits, &checker, err);
    if (result < 0)
        return result;
    json_t *manifest = grant_manifest(job, tier, &program, job->checker ? &checker : NULL);
    char sha256[HASH_HEX_SIZE];
    grant_manifest_hash(manifest, sha256);
    json_object_set_new(answer, "manifest_sha256", json_string(sha256));
    json_object_set_new(answer, "manifest", manifest);
    return 0;
}

static json_t *decision_json(const struct decision *decision, const struct rules *rules)
{
    const struct rule *rule = decision->rule;
    json_t *json = json_pack(
        "{sb so ss?}", "allowed", decision->judgement == JUDGED_ALLOWED, "rule",
        rule ? json_pack("{so ss sI}", "name", json_from_text(rule->name), "effect",
                         rule->forbids ? "forbid" : "allow", "line", (json_int_t)rule->line)
             : json_null(),
        "policy_sha256", rules ? rules->sha256 : NULL);
    if (decision->judgement != JUDGED_ALLOWED) {
        struct problem problem;
        gate_problem(decision, &problem);
        json_object_set_new(json, "refusal", problem_to_json(&problem));
    }
    if (rules && decision->judgement == JUDGED_UNDECIDED)
        json_object_set_new(json, "fallback", json_string(fallback_names[rules->fallback]));
    return json;
}

static void catalog_cb(const struct queue_outcome *outcome, const struct catalog_view *view,
                       void *arg)
{
    const struct explaining *explaining = arg;
    struct request *request = explaining->request;
    if (!view) {
        request_refuse_outcome(request, outcome);
        return;
    }
    struct decision decision =
        gate_decide(request->broker, &request->caller, explaining->parsed, 0);
    AUTO_JSON json_t *answer = decision_json(&decision, policy_file_rules(request->broker->policy));
    struct error err = {0};
    int result = decision.judgement == JUDGED_ALLOWED
                     ? add_manifest(answer, explaining, view, tier_names[decision.tier], &err)
                     : 0;
    if (result < 0)
        request_refuse_error(request, result, &err);
    else
        request_reply_json(request, 200, json_incref(answer));
}

static void loaded_cb(struct request *request, const struct problem *problem,
                      struct parsed_job *parsed, void *arg)
{
    (void)arg;
    if (problem) {
        request_refuse_problem(request, problem);
    } else if (request->broker->stopping) {
        request_refuse_unavailable(request);
    } else {
        struct explaining *explaining = arena_new(&request->arena, 1, sizeof(*explaining));
        *explaining = (struct explaining){request, parsed};
        catalog_read(request->broker->catalog, catalog_cb, explaining);
    }
}

void route_explain(struct request *request)
{
    submit_load(request, &(struct job_source){.json = request->json}, loaded_cb, NULL);
}
