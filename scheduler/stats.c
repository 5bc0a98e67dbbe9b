#include "scheduler/stats.h"

#include "quotas/policy.h"
#include "scheduler/counts.h"
#include "scheduler/queue_private.h"
#include "scheduler/replies.h"

extern const struct redis_script lua_stats_read, lua_fleet_hold;

const char *const stats_range_names[STATS_RANGES] = {"hour", "day", "total"};

/* As in lua/lib/stats.lua. */
static const struct {
    uint64_t step_s;
    size_t steps;
} ranges[] = {[STATS_HOUR] = {60, 60}, [STATS_DAY] = {900, 96}};

struct stats_call {
    const struct config *config;
    enum stats_range range;
    stats_fn *read;
    queue_done_fn *held;
    void *arg;
};

static json_int_t number_at(const redisReply *row, const char *name)
{
    return (json_int_t)MIN(reply_number_at(row, name), (uint64_t)INT64_MAX);
}

static json_t *text_at(const redisReply *row, const char *name)
{
    const char *text = reply_text_at(row, name);
    return json_from_text(text && *text ? text : NULL);
}

static json_t *number_if(bool known, json_int_t number)
{
    return known ? json_integer(number) : json_null();
}

static json_t *read_hash(const redisReply *pairs)
{
    json_t *counts = json_object();
    for (size_t i = 0; i + 1 < redis_count(pairs); i += 2)
        counts_add(counts, redis_text(redis_at(pairs, i)),
                   (json_int_t)redis_number(redis_at(pairs, i + 1)));
    return counts;
}

/* Leaves out whatever is not a JSON object. */
static json_t *read_objects(const redisReply *texts)
{
    json_t *objects = json_array();
    for (size_t i = 0; i < redis_count(texts); i++) {
        AUTO_JSON json_t *object = json_loads(redis_text(redis_at(texts, i)), 0, NULL);
        if (json_is_object(object))
            json_array_append(objects, object);
    }
    return objects;
}

/* Each language is offered once in each tier with its image, as TIER/LANGUAGE@IMAGE. */
static json_t *languages_json(const char *offers)
{
    json_t *languages = json_array();
    for (const char *at = offers; at && (at = strchr(at, '/'));) {
        size_t len = strcspn(++at, "@ ");
        if (at[len] != '@')
            continue;
        AUTO_JSON json_t *name = json_from_bytes((struct span){(const uint8_t *)at, len});
        if (json_equal(name, json_array_get(languages, 0)))
            break; /* The next tier begins. */
        json_array_append(languages, name);
    }
    return languages;
}

static const char *worker_state(const redisReply *row)
{
    if (number_at(row, "lost_ms"))
        return "lost";
    if (number_at(row, "draining"))
        return "stopping";
    if (number_at(row, "held"))
        return number_at(row, "busy") ? "draining" : "drained";
    return redis_span(redis_field(row, "trouble")).len ? "trouble" : "ready";
}

/* Each slot is in one state. A free one is warm while a booted sandbox is left for it. */
static json_t *slots_json(const redisReply *row)
{
    const char *state = worker_state(row);
    bool lost = strcmp(state, "lost") == 0, ready = strcmp(state, "ready") == 0;
    json_int_t all = number_at(row, "slots");
    json_int_t busy = lost ? 0 : MIN(number_at(row, "busy"), all);
    json_int_t warm = ready ? MIN(number_at(row, "warm"), all - busy) : 0;
    json_int_t rest = all - busy - warm;
    return json_pack("{sI sI sI sI sI}", "busy", busy, "warm", warm, "cold", ready ? rest : 0,
                     "draining", ready || lost ? 0 : rest, "lost", lost ? rest : 0);
}

static int compare_workers(const void *a, const void *b)
{
    static const char *const order[] = {"host", "id"};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        int sign = strcmp(redis_text(redis_field(*(const redisReply *const *)a, order[i])),
                          redis_text(redis_field(*(const redisReply *const *)b, order[i])));
        if (sign)
            return sign;
    }
    return 0;
}

static void put_workers(json_t *stats, const redisReply *rows)
{
    size_t count = redis_count(rows);
    AUTO_FREE const redisReply **sorted = memory_new(count, sizeof(const redisReply *));
    for (size_t i = 0; i < count; i++)
        sorted[i] = redis_at(rows, i);
    qsort((void *)sorted, count, sizeof(const redisReply *), compare_workers);

    json_t *workers = json_array(), *all_slots = slots_json(NULL);
    for (size_t i = 0; i < count; i++) {
        const redisReply *row = sorted[i];
        json_int_t lost_ms = number_at(row, "lost_ms");
        json_t *slots = slots_json(row);
        counts_merge(all_slots, slots);
        json_array_append_new(
            workers, json_pack("{so so ss so sI so so so so}", "id", text_at(row, "id"), "host",
                               text_at(row, "host"), "state", worker_state(row), "slots", slots,
                               "warm_sandboxes", lost_ms ? 0 : number_at(row, "warm"), "languages",
                               languages_json(reply_text_at(row, "offers")), "runtime",
                               text_at(row, "runtime"), "trouble", text_at(row, "trouble"),
                               "lost_ms", number_if(lost_ms, lost_ms)));
    }
    json_object_set_new(stats, "slots", all_slots);
    json_object_set_new(stats, "workers", workers);
}

/* The allowance of anonymous callers is for each address, so their total has none. */
static json_t *caller_json(const redisReply *row, const redisReply *settings)
{
    int kind = name_index(caller_kind_names, reply_text_at(row, "kind"));
    struct allowance allowance =
        policy_resolve((enum caller_kind)kind, settings, redis_field(row, "key"));
    bool single = kind != CALLER_ANONYMOUS, counted = single && allowance.counted;
    return json_pack(
        "{so ss sI sI so so sI so}", "who", text_at(row, "who"), "kind", caller_kind_names[kind],
        "jobs", number_at(row, "jobs"), "slot_ms", number_at(row, "slot_ms"), "today",
        number_if(counted, number_at(row, "today")), "daily",
        number_if(counted, (json_int_t)allowance.daily), "in_flight", number_at(row, "in_flight"),
        "max_in_flight", number_if(single, (json_int_t)allowance.in_flight));
}

static json_t *open_job_json(const redisReply *row, json_int_t now_ms)
{
    json_int_t created_ms = number_at(row, "created_ms"), started_ms = number_at(row, "started_ms");
    return json_pack("{so so so so sI sI sI sI so}", "id", text_at(row, "id"), "who",
                     text_at(row, "who"), "language", text_at(row, "language"), "worker",
                     text_at(row, "worker"), "tests", number_at(row, "tests"), "passes",
                     number_at(row, "pass"), "created_ms", created_ms, "wait_ms",
                     MAX((started_ms ? started_ms : now_ms) - created_ms, 0), "run_ms",
                     number_if(started_ms, MAX(now_ms - started_ms, 0)));
}

static void put_lists(json_t *stats, const redisReply *reply)
{
    json_t *callers = json_array(), *open_jobs = json_array();
    const redisReply *rows = redis_field(reply, "callers");
    for (size_t i = 0; i < redis_count(rows); i++)
        json_array_append_new(callers,
                              caller_json(redis_at(rows, i), redis_field(reply, "settings")));
    rows = redis_field(reply, "open_jobs");
    for (size_t i = 0; i < redis_count(rows); i++)
        json_array_append_new(open_jobs,
                              open_job_json(redis_at(rows, i), number_at(reply, "now_ms")));
    json_object_set_new(stats, "callers", callers);
    json_object_set_new(stats, "open_jobs", open_jobs);
    json_object_set_new(stats, "recent_jobs", read_objects(redis_field(reply, "recent_jobs")));
}

/* The open minute is an earlier one until a scheduler has filed it away. */
static json_int_t jobs_per_minute(const redisReply *reply, json_t *open)
{
    uint64_t now_ms = reply_number_at(reply, "now_ms");
    uint64_t age = now_ms / 60000 - (uint64_t)counts_at(open, "at_s") / 60;
    AUTO_JSON json_t *filed = read_objects(redis_field(reply, "last_minute"));
    return counts_per_minute(age == 0 ? open : NULL, age == 1 ? open : json_array_get(filed, 0),
                             now_ms);
}

static void put_counts(json_t *stats, const redisReply *reply, enum stats_range range)
{
    AUTO_JSON json_t *open = read_hash(redis_field(reply, "open"));
    AUTO_JSON json_t *sum = read_hash(redis_field(reply, "totals"));
    counts_add(stats, "jobs_per_minute", jobs_per_minute(reply, open));
    if (range == STATS_TOTAL) {
        counts_merge(sum, open);
    } else {
        AUTO_JSON json_t *points = read_objects(redis_field(reply, "points"));
        json_array_append(points, open);
        json_object_set_new(stats, "series",
                            counts_series(points, reply_number_at(reply, "now_ms") / 1000,
                                          ranges[range].step_s, ranges[range].steps, sum));
    }
    json_object_set_new(stats, "summary", counts_summary(sum));
}

static json_t *queue_json(const redisReply *reply, const struct config *config)
{
    const redisReply *totals = redis_field(reply, "queue");
    return json_pack(
        "{sI sI sI sI sI sI sI sI}", "waiting", number_at(totals, "waiting"), "running",
        number_at(reply, "running"), "oldest_wait_ms", number_at(reply, "oldest_wait_ms"), "jobs",
        number_at(totals, "jobs"), "anonymous_jobs", number_at(totals, "anonymous_jobs"), "bytes",
        number_at(totals, "bytes"), "max_jobs", (json_int_t)config_number(config, "queue.max_jobs"),
        "max_bytes", (json_int_t)config_number(config, "queue.max_mb") * (json_int_t)MIB);
}

static void read_cb(const redisReply *reply, const struct error *err, void *arg)
{
    AUTO_FREE struct stats_call *call = arg;
    if (!reply) {
        struct queue_outcome outcome = queue_failure(err);
        call->read(&outcome, NULL, call->arg);
        return;
    }
    json_int_t now_ms = number_at(reply, "now_ms"), pulse_ms = number_at(reply, "pulse_ms");
    AUTO_JSON json_t *stats = json_pack(
        "{sI ss so sb so s{sI sI}}", "now_ms", now_ms, "range", stats_range_names[call->range],
        "scheduler_silent_ms", number_if(pulse_ms, MAX(now_ms - pulse_ms, 0)), "anonymous_enabled",
        policy_admits_anonymous(redis_field(reply, "settings")), "queue",
        queue_json(reply, call->config), "redis", "used_bytes", number_at(reply, "used_memory"),
        "max_bytes", number_at(reply, "maxmemory"));
    put_workers(stats, redis_field(reply, "workers"));
    put_counts(stats, reply, call->range);
    if (call->range != STATS_TOTAL)
        put_lists(stats, reply);
    call->read(&(struct queue_outcome){.status = QUEUE_OK}, stats, call->arg);
}

void stats_read(struct queue *queue, enum stats_range range, stats_fn *done, void *arg)
{
    struct stats_call *call = memory_new(1, sizeof(*call));
    *call = (struct stats_call){queue->config, range, .read = done, .arg = arg};
    struct redis_args args = {0};
    redis_add(&args, stats_range_names[range]);
    redis_run(queue->redis, &lua_stats_read, &args, read_cb, call);
}

static void held_cb(const redisReply *reply, const struct error *err, void *arg)
{
    AUTO_FREE struct stats_call *call = arg;
    struct queue_outcome outcome = queue_outcome_of(reply, err);
    if (outcome.status == QUEUE_NOT_FOUND)
        outcome.message = "there is no such worker";
    call->held(&outcome, call->arg);
}

void stats_hold_worker(struct queue *queue, const char *worker_id, bool held, queue_done_fn *done,
                       void *arg)
{
    struct stats_call *call = memory_new(1, sizeof(*call));
    *call = (struct stats_call){.held = done, .arg = arg};
    struct redis_args args = {0};
    redis_add(&args, worker_id);
    redis_add_number(&args, held);
    redis_run(queue->redis, &lua_fleet_hold, &args, held_cb, call);
}
