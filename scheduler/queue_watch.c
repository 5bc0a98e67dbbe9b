/* Scripts publish "C" or "F" and a job's id when the job changes or finishes. */
#include "core/text.h"
#include "scheduler/queue_private.h"

enum { BUCKETS = 4096 };

LIST_HEAD(watch_list, queue_watch);

struct queue_watch {
    struct watches *watches;
    char job_id[JOB_ID_SIZE];
    queue_changed_fn *changed;
    void *arg;
    LIST_ENTRY(queue_watch) link;
};

struct watches {
    struct redis *redis;
    struct queue_watch *next; /* The one to tell next, so that a callback may unwatch any. */
    struct watch_list buckets[BUCKETS];
    uint64_t endings;           /* How many were heard, or may have been missed. */
    uint64_t ended_at[BUCKETS]; /* That count at each bucket's last. */
};

static size_t bucket_of(struct span job_id)
{
    size_t sum = 0;
    for (size_t i = 0; i < job_id.len; i++)
        sum = sum * 31 + job_id.data[i];
    return sum % BUCKETS;
}

/* A job_id without data tells every watch in the list. */
static void tell(struct watches *watches, size_t bucket, struct span job_id, bool finished)
{
    struct watch_list *list = &watches->buckets[bucket];
    if (finished)
        watches->ended_at[bucket] = ++watches->endings;
    for (struct queue_watch *watch = LIST_FIRST(list); watch; watch = watches->next) {
        watches->next = LIST_NEXT(watch, link);
        if (!job_id.data || span_equal(job_id, span_of(watch->job_id)))
            watch->changed(finished, watch->arg);
    }
}

static void heard_cb(struct span message, void *arg)
{
    struct watches *watches = arg;
    if (!message.data) {
        for (size_t i = 0; i < BUCKETS; i++)
            tell(watches, i, message, true);
    } else if (message.len > 1) {
        struct span job_id = span_slice(message, 1, message.len);
        tell(watches, bucket_of(job_id), job_id, message.data[0] == 'F');
    }
}

int watches_new(struct watches **out, struct event_base *base, const struct config *config,
                struct error *err)
{
    *out = NULL;
    struct redis *redis;
    int result = redis_new(&redis, base, config, err);
    if (result < 0)
        return result;
    *out = memory_new(1, sizeof(**out));
    (*out)->redis = redis;
    redis_subscribe(redis, REDIS_PREFIX "events", heard_cb, *out);
    return 0;
}

uint64_t watches_now(const struct watches *watches)
{
    return watches->endings;
}

bool watches_may_have_ended(const struct watches *watches, const char *job_id, uint64_t since)
{
    return watches->ended_at[bucket_of(span_of(job_id))] > since;
}

void watches_free(struct watches *watches)
{
    if (!watches)
        return;
    redis_free(watches->redis);
    /* A watch may outlive its queue. */
    for (size_t i = 0; i < BUCKETS; i++) {
        for (struct queue_watch *watch = LIST_FIRST(&watches->buckets[i]); watch;
             watch = LIST_NEXT(watch, link))
            watch->watches = NULL;
    }
    free(watches);
}

struct queue_watch *queue_watch(struct queue *queue, const char *job_id, queue_changed_fn *changed,
                                void *arg)
{
    struct queue_watch *watch = memory_new(1, sizeof(*watch));
    *watch = (struct queue_watch){.watches = queue->watches, .changed = changed, .arg = arg};
    text_copy(watch->job_id, sizeof(watch->job_id), job_id);
    LIST_INSERT_HEAD(&queue->watches->buckets[bucket_of(span_of(watch->job_id))], watch, link);
    return watch;
}

void queue_unwatch(struct queue_watch *watch)
{
    if (watch && watch->watches) {
        if (watch->watches->next == watch)
            watch->watches->next = LIST_NEXT(watch, link);
        LIST_REMOVE(watch, link);
    }
    free(watch);
}
