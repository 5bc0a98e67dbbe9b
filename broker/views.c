#include "broker/views.h"

#include <sys/queue.h>

#include "core/hash.h"
#include "quotas/episode.h"

enum { MAX_RUNNING_READS = 16 };

const struct queue_outcome views_not_found = {QUEUE_NOT_FOUND, "not_found",
                                              "there is no such job, or it has expired", 0};
static const struct queue_outcome stopping = {QUEUE_UNAVAILABLE, "unavailable",
                                              "the broker is stopping", 1};

struct reader {
    STAILQ_ENTRY(reader) link;
    const char *owner;
    queue_view_fn *done;
    void *arg;
};

struct job_read {
    TAILQ_ENTRY(job_read) link;
    struct views *views;
    char job_id[JOB_ID_SIZE];
    STAILQ_HEAD(, reader) readers;
};
TAILQ_HEAD(job_reads, job_read);

struct views {
    struct queue *queue;
    struct job_reads waiting, running;
    size_t running_count;
    bool stopped;
};

struct views *views_new(struct queue *queue)
{
    struct views *views = memory_new(1, sizeof(*views));
    views->queue = queue;
    TAILQ_INIT(&views->waiting);
    TAILQ_INIT(&views->running);
    return views;
}

void views_free(struct views *views)
{
    free(views);
}

static struct job_read *find(struct job_reads *reads, const char *job_id)
{
    struct job_read *read = NULL;
    TAILQ_FOREACH(read, reads, link)
    if (strcmp(read->job_id, job_id) == 0)
        break;
    return read;
}

/* Frees read, which is in no list. */
static void answer(struct job_read *read, const struct queue_outcome *outcome,
                   const struct job_view *view)
{
    while (!STAILQ_EMPTY(&read->readers)) {
        struct reader *reader = STAILQ_FIRST(&read->readers);
        STAILQ_REMOVE_HEAD(&read->readers, link);
        if (outcome->status == QUEUE_NOT_FOUND ||
            (view && reader->owner && !episode_or_caller_owns(reader->owner, &view->job)))
            reader->done(&views_not_found, NULL, reader->arg);
        else
            reader->done(outcome, view, reader->arg);
        free(reader);
    }
    free(read);
}

static void start_reads(struct views *views);

static void read_cb(const struct queue_outcome *outcome, const struct job_view *view, void *arg)
{
    struct job_read *read = arg;
    struct views *views = read->views;
    TAILQ_REMOVE(&views->running, read, link);
    views->running_count--;
    start_reads(views);
    answer(read, outcome, view);
}

static void start_reads(struct views *views)
{
    struct job_read *next = TAILQ_FIRST(&views->waiting);
    while (next && views->running_count < MAX_RUNNING_READS) {
        struct job_read *read = next;
        next = TAILQ_NEXT(read, link);
        if (find(&views->running, read->job_id))
            continue;
        TAILQ_REMOVE(&views->waiting, read, link);
        TAILQ_INSERT_TAIL(&views->running, read, link);
        views->running_count++;
        queue_read(views->queue, read->job_id, read_cb, read);
    }
}

void views_read(struct views *views, const char *job_id, const char *owner, queue_view_fn *done,
                void *arg)
{
    if (views->stopped || !hash_is_hex(job_id, JOB_ID_SIZE - 1)) {
        done(views->stopped ? &stopping : &views_not_found, NULL, arg);
        return;
    }
    struct job_read *read = find(&views->waiting, job_id);
    if (!read) {
        read = memory_new(1, sizeof(*read));
        read->views = views;
        memcpy(read->job_id, job_id, JOB_ID_SIZE);
        STAILQ_INIT(&read->readers);
        TAILQ_INSERT_TAIL(&views->waiting, read, link);
    }
    struct reader *reader = memory_new(1, sizeof(*reader));
    *reader = (struct reader){.owner = owner, .done = done, .arg = arg};
    STAILQ_INSERT_TAIL(&read->readers, reader, link);
    start_reads(views);
}

void views_stop(struct views *views)
{
    views->stopped = true;
    for (struct job_read *next = TAILQ_FIRST(&views->waiting); next;) {
        struct job_read *read = next;
        next = TAILQ_NEXT(read, link);
        answer(read, &stopping, NULL);
    }
    TAILQ_INIT(&views->waiting);
}
