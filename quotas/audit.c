#include "quotas/audit.h"

#include "core/log.h"

void audit_refusal(const struct audit_refusal *refusal)
{
    const struct caller *caller = refusal->caller;
    log_fields(LOG_INFO, "refusal",
               json_pack("{sb so ss? ss? ss? sI si ss?}", "audit", true, "who",
                         json_from_text(caller ? caller->who : NULL), "kind",
                         caller ? caller_kind_names[caller->kind] : NULL, "route", refusal->route,
                         "language", refusal->language, "request_bytes",
                         (json_int_t)refusal->request_bytes, "status", refusal->status, "code",
                         refusal->code));
}

void audit_job(const struct job *job, const struct audit_ending *ending)
{
    json_t *fields =
        json_pack("{sb ss? ss* so ss ss? sI sI ss sI sI sI}", "audit", true, "job", job->id,
                  "episode", job->episode, "who", json_from_text(job->who), "kind",
                  caller_kind_names[job->kind], "language", job->program.language, "program_bytes",
                  (json_int_t)job->program_bytes, "tests", (json_int_t)job->test_count, "verdict",
                  verdict_names[ending->verdict], "passes", (json_int_t)ending->passes, "queue_ms",
                  (json_int_t)ending->queue_ms, "total_ms", (json_int_t)ending->total_ms);
    if (job->classified) {
        static const char *const outcomes[] = {"verdict", "passes", "total_ms"};
        for (size_t i = 0; i < COUNT_OF(outcomes); i++)
            json_object_del(fields, outcomes[i]);
        json_object_set_new(fields, "classified", json_true());
    }
    log_fields(LOG_INFO, "job", fields);
}
