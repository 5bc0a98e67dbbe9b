#include "broker/metrics.h"

#include "broker/http.h"
#include "broker/policy_file.h"
#include "broker/seats.h"
#include "core/text.h"
#include "core/version.h"

/* Each is one number of the statistics. Milliseconds become seconds. */
static const struct plain {
    const char *name, *part, *member, *help;
} plain_metrics[] = {
    {"queue_waiting", "queue", "waiting", "Jobs that wait for a slot."},
    {"queue_running", "queue", "running", "Jobs that hold a slot."},
    {"queue_oldest_wait_seconds", "queue", "oldest_wait_ms", "The longest wait now under way."},
    {"queue_jobs", "queue", "jobs", "Accepted jobs that have not ended."},
    {"queue_anonymous_jobs", "queue", "anonymous_jobs", "The same, of callers without a key."},
    {"queue_max_jobs", "queue", "max_jobs", "The setting queue.max_jobs."},
    {"queue_bytes", "queue", "bytes", "The size of the jobs that have not ended."},
    {"queue_max_bytes", "queue", "max_bytes", "The setting queue.max_mb."},
    {"redis_used_bytes", "redis", "used_bytes", "Memory that Redis uses; 0 if it does not say."},
    {"redis_max_bytes", "redis", "max_bytes", "Redis's maxmemory; 0 if it has none."},
    {"anonymous_jobs_total", "summary", "anonymous_jobs", "Finished jobs without a key."},
    {"requeues_total", "summary", "requeues", "Passes that took up tests that another had left."},
    {"warm_starts_total", "summary", "warm_starts", "Passes that found a sandbox booted."},
    {"cold_starts_total", "summary", "cold_starts", "Passes that waited for a sandbox to boot."},
    {"workers_lost_total", "summary", "workers_lost", "Workers that stopped answering."},
};

static json_int_t number_at(const json_t *object, const char *name)
{
    return json_integer_value(json_object_get(object, name));
}

static void add_head(struct buffer *out, const char *name, const char *type, const char *help)
{
    buffer_format(out, "# HELP stockade_%s %s\n# TYPE stockade_%s %s\n", name, help, name, type);
}

static void add_single(struct buffer *out, const char *name, const char *help, double value)
{
    add_head(out, name, text_ends_with_any_case(name, "_total") ? "counter" : "gauge", help);
    buffer_format(out, "stockade_%s %.15g\n", name, value);
}

static void add_label_value(struct buffer *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("\\\"\n", *text))
            buffer_add_text(out, "\\");
        buffer_add(out, *text == '\n' ? "n" : text, 1);
    }
}

static void add_workers(struct buffer *out, const json_t *stats)
{
    static const char *const states[] = {"ready",    "draining", "drained",
                                         "stopping", "trouble",  "lost"};
    const json_t *workers = json_object_get(stats, "workers");
    size_t counts[COUNT_OF(states)] = {0};
    double warm = 0;
    for (size_t i = 0; i < json_array_size(workers); i++) {
        const json_t *worker = json_array_get(workers, i);
        int state = text_find(states, COUNT_OF(states), json_text_at(worker, "state"));
        if (state >= 0)
            counts[state]++;
        warm += (double)number_at(worker, "warm_sandboxes");
    }
    add_head(out, "workers", "gauge", "Workers by state.");
    for (size_t i = 0; i < COUNT_OF(states); i++)
        buffer_format(out, "stockade_workers{state=\"%s\"} %zu\n", states[i], counts[i]);

    add_head(out, "slots", "gauge", "Slots by state.");
    const char *state = NULL;
    json_t *count = NULL;
    json_object_foreach(json_object_get(stats, "slots"), state, count)
    {
        buffer_format(out, "stockade_slots{state=\"%s\"} %lld\n", state, json_integer_value(count));
    }
    add_single(out, "warm_sandboxes", "Booted sandboxes that wait for a job.", warm);
}

/* What a fleet scales on. With no slot at all, it is the number of jobs. */
static void add_backlog(struct buffer *out, const json_t *stats)
{
    const json_t *queue = json_object_get(stats, "queue"), *slots = json_object_get(stats, "slots");
    json_int_t jobs = number_at(queue, "waiting") + number_at(queue, "running");
    json_int_t all = number_at(slots, "busy") + number_at(slots, "warm") + number_at(slots, "cold");
    add_single(out, "backlog_per_slot", "Waiting and running jobs for each working slot.",
               (double)jobs / (double)MAX(all, 1));
}

struct breakdown {
    const char *name, *member, *label;
    const char *const *values;
    const char *help;
};

static void add_breakdown(struct buffer *out, const struct breakdown *breakdown, json_t *languages)
{
    add_head(out, breakdown->name, "counter", breakdown->help);
    const char *language = NULL;
    json_t *counts = NULL;
    json_object_foreach(languages, language, counts)
    {
        for (const char *const *value = breakdown->values + 1; *value; value++) {
            buffer_format(out, "stockade_%s{language=\"", breakdown->name);
            add_label_value(out, language);
            buffer_format(out, "\",%s=\"%s\"} %lld\n", breakdown->label, *value,
                          number_at(json_object_get(counts, breakdown->member), *value));
        }
    }
}

static void add_breakdowns(struct buffer *out, const json_t *summary,
                           const struct catalog_view *catalog)
{
    static const struct breakdown breakdowns[] = {
        {"jobs_total", "verdicts", "verdict", verdict_names, "Finished jobs."},
        {"passes_total", "endings", "ended", ended_names, "The passes of finished jobs."},
    };
    AUTO_JSON json_t *languages = json_object();
    for (size_t i = 0; i < catalog->count; i++)
        json_object_set_new(languages, catalog->languages[i].id, json_null());
    json_object_update(languages, json_object_get(summary, "languages"));
    for (size_t i = 0; i < COUNT_OF(breakdowns); i++)
        add_breakdown(out, &breakdowns[i], languages);
}

static void add_histogram(struct buffer *out, const char *name, const char *help,
                          const json_t *time)
{
    add_head(out, name, "histogram", help);
    const json_t *buckets = json_object_get(time, "buckets");
    for (size_t i = 0; i < json_array_size(buckets); i++) {
        const json_t *bucket = json_array_get(buckets, i);
        buffer_format(out, "stockade_%s_bucket{le=\"%g\"} %lld\n", name,
                      json_number_value(json_array_get(bucket, 0)) / 1000,
                      json_integer_value(json_array_get(bucket, 1)));
    }
    json_int_t count = number_at(time, "count");
    buffer_format(out, "stockade_%s_bucket{le=\"+Inf\"} %lld\n", name, count);
    buffer_format(out, "stockade_%s_sum %.3f\n", name, (double)number_at(time, "sum") / 1000);
    buffer_format(out, "stockade_%s_count %lld\n", name, count);
}

void metrics_add_fleet(struct buffer *out, const json_t *stats, const struct catalog_view *catalog)
{
    for (size_t i = 0; i < COUNT_OF(plain_metrics); i++) {
        const struct plain *plain = &plain_metrics[i];
        double value = (double)number_at(json_object_get(stats, plain->part), plain->member);
        add_single(out, plain->name, plain->help,
                   text_ends_with_any_case(plain->member, "_ms") ? value / 1000 : value);
    }
    const json_t *silent_ms = json_object_get(stats, "scheduler_silent_ms");
    add_head(out, "scheduler_silent_seconds", "gauge", "The time since a scheduler last ran.");
    if (json_is_null(silent_ms))
        buffer_add_text(out, "stockade_scheduler_silent_seconds +Inf\n");
    else
        buffer_format(out, "stockade_scheduler_silent_seconds %.3f\n",
                      json_number_value(silent_ms) / 1000);
    add_single(out, "anonymous_enabled", "1 if callers without a key may run jobs.",
               json_is_true(json_object_get(stats, "anonymous_enabled")));
    add_workers(out, stats);
    add_backlog(out, stats);

    const json_t *summary = json_object_get(stats, "summary");
    add_breakdowns(out, summary, catalog);
    add_histogram(out, "job_wait_seconds", "From a job's admission to its first pass.",
                  json_object_get(summary, "wait_ms"));
    add_histogram(out, "job_run_seconds", "The time that a job's passes held slots.",
                  json_object_get(summary, "run_ms"));
}

void metrics_add_broker(struct buffer *out, const struct broker *broker, bool redis_up)
{
    static const int always_shown[] = {400, 401, 403, 404, 413, 422, 429, 503};
    add_head(out, "build_info", "gauge", "This broker's version.");
    buffer_add_text(out, "stockade_build_info{version=\"" STOCKADE_VERSION "\"} 1\n");
    add_single(out, "redis_up", "1 if this broker could read the statistics from Redis.", redis_up);
    add_single(out, "broker_connections", "This broker's open connections.",
               (double)http_server_connections(broker->server));
    add_single(out, "broker_waiters", "This broker's requests that wait for a job.",
               (double)seats_taken(broker->seats));

    add_single(out, "broker_policy_refused", "1 while this broker refuses its policy file.",
               policy_file_is_refused(broker->policy));
    add_head(out, "broker_policy_alerts_total", "counter",
             "Jobs that no rule decided, under the fallback notify or terminate.");
    buffer_format(out, "stockade_broker_policy_alerts_total %ju\n",
                  (uintmax_t)broker->policy_alerts);

    add_head(out, "broker_refusals_total", "counter", "Requests that this broker refused.");
    size_t shown = 0;
    for (int status = FIRST_REFUSAL_STATUS; status <= LAST_REFUSAL_STATUS; status++) {
        uint64_t count = broker->refusals[status - FIRST_REFUSAL_STATUS];
        bool always = shown < COUNT_OF(always_shown) && always_shown[shown] == status;
        shown += always;
        if (count || always)
            buffer_format(out, "stockade_broker_refusals_total{status=\"%d\"} %ju\n", status,
                          (uintmax_t)count);
    }
}
