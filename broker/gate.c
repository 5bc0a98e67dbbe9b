#include "broker/gate.h"

#include "broker/policy_file.h"
#include "core/log.h"
#include "core/text.h"

extern const struct redis_script lua_queue_terminate;

struct decision gate_decide(const struct broker *broker, const struct caller *caller,
                            const struct parsed_job *parsed, unsigned sinks)
{
    struct petition petition = {
        .caller = caller,
        .job = &parsed->job,
        .asks_tier = parsed->asks_tier,
        .tier = parsed->tier,
        .sinks = sinks | (parsed->webhook ? 1U << SINK_WEBHOOK : 0),
    };
    return rules_decide(policy_file_rules(broker->policy), &petition);
}

void gate_problem(const struct decision *decision, struct problem *problem)
{
    if (decision->judgement == JUDGED_FORBIDDEN) {
        problem_set(problem, 403, "policy_forbids", "the policy's rule \"%s\" forbids this job",
                    decision->rule->name);
    } else if (decision->judgement == JUDGED_OUT_OF_SCOPE) {
        problem_set(problem, 403, "episode_scope", "this episode's token does not cover %s",
                    decision->outside);
    } else if (decision->judgement == JUDGED_UNFIT_TIER) {
        problem_set(problem, 403, "tier_unfit",
                    "this job gets the tier %s, but data sets and observe need gvisor",
                    tier_names[decision->tier]);
    } else if (decision->judgement == JUDGED_WEAKER_TIER) {
        problem_set(problem, 403, "tier_too_weak",
                    "tier: this job gets %s, and a request can only ask for a stronger tier",
                    tier_names[decision->tier]);
        text_copy(problem->error.field, sizeof(problem->error.field), "tier");
    } else {
        problem_set(problem, 403, "policy_undecided", "no rule of the policy allows this job");
    }
}

static void note_failure(void)
{
    log_message(LOG_ERROR, "terminate_failed", "Redis is away, so a refused caller's jobs go on");
}

static void stopped_cb(const redisReply *reply, const struct error *err, void *arg)
{
    (void)err, (void)arg;
    if (!reply)
        note_failure();
}

static void stop_started(struct broker *broker, const char *caller, const char *episode,
                         redis_reply_fn *done, void *arg)
{
    struct redis_args args = {0};
    redis_add(&args, caller);
    redis_add(&args, episode);
    redis_run(broker->redis, &lua_queue_terminate, &args, done, arg);
}

struct termination {
    struct broker *broker;
    char caller[CALLER_ID_SIZE];
    unsigned sweeps;
};

/* A job moves between waiting and running while this goes on, so the waiting ones are swept both
 * before and after the others. */
static void swept_cb(const struct queue_outcome *outcome, void *arg);

static void between_cb(const redisReply *reply, const struct error *err, void *arg)
{
    struct termination *termination = arg;
    stopped_cb(reply, err, NULL);
    if (termination->broker->stopping)
        free(termination);
    else
        queue_cancel_caller(termination->broker->queue, termination->caller, swept_cb, termination);
}

static void swept_cb(const struct queue_outcome *outcome, void *arg)
{
    struct termination *termination = arg;
    if (outcome->status != QUEUE_OK)
        note_failure();
    if (++termination->sweeps == 2 || termination->broker->stopping) {
        free(termination);
        return;
    }
    stop_started(termination->broker, termination->caller, NULL, between_cb, termination);
}

/* A token's misdeed ends its own episode's jobs, and not the rest of its key's. */
static void terminate(struct broker *broker, const struct caller *caller)
{
    if (caller->episode.id[0]) {
        stop_started(broker, caller->id, caller->episode.id, stopped_cb, NULL);
        return;
    }
    struct termination *termination = memory_new(1, sizeof(*termination));
    termination->broker = broker;
    text_copy(termination->caller, sizeof(termination->caller), caller->id);
    queue_cancel_caller(broker->queue, caller->id, swept_cb, termination);
}

void gate_refuse(struct broker *broker, const struct caller *caller, const struct job *job,
                 const struct decision *decision)
{
    const struct rules *rules = policy_file_rules(broker->policy);
    bool undecided = decision->judgement == JUDGED_UNDECIDED;
    enum fallback fallback = undecided ? rules->fallback : FALLBACK_ERROR;
    struct problem problem;
    gate_problem(decision, &problem);
    json_t *fields = json_pack(
        "{sb so ss ss* ss ss ss* ss* ss*}", "audit", true, "who", json_from_text(caller->who),
        "kind", caller_kind_names[caller->kind], "episode",
        caller->episode.id[0] ? caller->episode.id : NULL, "language", job->program.language,
        "code", problem.code, "rule", decision->rule ? decision->rule->name : NULL, "fallback",
        undecided ? fallback_names[fallback] : NULL, "policy", rules ? rules->sha256 : NULL);
    bool alerts = fallback != FALLBACK_ERROR;
    log_fields(alerts ? LOG_WARNING : LOG_INFO, alerts ? "policy_alert" : "policy_refusal", fields);
    broker->policy_alerts += alerts;
    if (fallback == FALLBACK_TERMINATE)
        terminate(broker, caller);
}
