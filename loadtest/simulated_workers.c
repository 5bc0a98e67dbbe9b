/* Workers that run no program. They claim, renew and post through the real worker's code, so that
 * the broker, the scheduler and Redis have all the work of a fleet.
 *
 * usage: simulated-workers REDIS_URL WORKERS SLOTS [PASSES]
 *
 * A program whose first line is "# simulate VERDICT MS" holds its slot for MS in each test and gets
 * VERDICT. Any other is accepted at once. A test's output is its input. After PASSES passes, or on
 * SIGTERM, the workers drain and the process ends. */
#include <stdio.h>
#include <sys/queue.h>
#include <unistd.h>

#include "core/daemon.h"
#include "core/hash.h"
#include "core/language.h"
#include "core/log.h"
#include "core/text.h"
#include "scheduler/lease.h"
#include "scheduler/replies.h"
#include "scheduler/timer.h"

enum { MAX_WORKERS = 4096, MAX_SLOTS = 1024, LINE_SIZE = 64 };

struct fleet {
    struct daemon *daemon;
    struct worker *workers;
    uint64_t worker_count, registered, drained;
    uint64_t passes, max_passes;
    bool draining;
};

struct worker {
    struct fleet *fleet;
    struct worker_view view;
    struct claimer *claimer;
    LIST_HEAD(, pass) passes;
};

struct pass {
    struct worker *worker;
    struct lease *lease;
    struct event *timer;
    enum verdict verdict;
    uint64_t test_ms;
    size_t settled;
    LIST_ENTRY(pass) link;
};

static void drain(struct fleet *fleet)
{
    for (size_t i = 0; !fleet->draining && i < fleet->worker_count; i++)
        claimer_drain(fleet->workers[i].claimer);
    fleet->draining = true;
}

static void read_directive(struct pass *pass, const struct program *program)
{
    struct span source = program->files[0].content;
    char line[LINE_SIZE] = "", verdict[LINE_SIZE], digits[LINE_SIZE];
    if (source.len)
        memcpy(line, source.data, MIN(source.len, sizeof(line) - 1));
    pass->verdict = VERDICT_ACCEPTED;
    if (sscanf(line, "# simulate %63s %63s", verdict, digits) == 2 &&
        name_index(verdict_names, verdict) &&
        text_to_number(span_of(digits), JOB_MAX_WALL_MS, &pass->test_ms))
        pass->verdict = (enum verdict)name_index(verdict_names, verdict);
}

static void end_pass(struct pass *pass, enum ended ended)
{
    struct fleet *fleet = pass->worker->fleet;
    lease_end(pass->lease, ended, NULL, true);
    LIST_REMOVE(pass, link);
    event_free(pass->timer);
    free(pass);
    if (++fleet->passes == fleet->max_passes)
        drain(fleet);
}

/* Running passes are handed back at once, since a test may be planned to take very long. */
static void stop_cb(void *arg)
{
    struct fleet *fleet = arg;
    drain(fleet);
    for (size_t i = 0; i < fleet->worker_count; i++) {
        for (struct pass *pass = LIST_FIRST(&fleet->workers[i].passes), *next; pass; pass = next) {
            next = LIST_NEXT(pass, link);
            end_pass(pass, ENDED_DRAINED);
        }
    }
}

static void settle_test(struct pass *pass)
{
    const struct assignment *assignment = lease_assignment(pass->lease);
    uint32_t index = assignment->tests[pass->settled++];
    const struct test *test = &assignment->job->tests[index];
    char digest[HASH_HEX_SIZE];
    hash_hex(test->input.bytes, digest);
    struct test_evidence evidence = {
        .id = test->id,
        .verdict = pass->verdict,
        .exited = true,
        .wall_ms = (uint32_t)pass->test_ms,
        .out = {test->input.bytes, test->input.bytes.len, test->input.bytes.len ? digest : NULL},
    };
    lease_post_test(pass->lease, index, &evidence);
}

/* A limit takes the sandbox with it, and ends the pass under the verdict's own name. */
static void test_over_cb(evutil_socket_t fd, short what, void *arg)
{
    (void)fd, (void)what;
    struct pass *pass = arg;
    settle_test(pass);
    enum ended killed = (enum ended)name_index(ended_names, verdict_names[pass->verdict]);
    if (killed != ENDED_NONE)
        end_pass(pass, killed);
    else if (pass->settled == lease_assignment(pass->lease)->test_count)
        end_pass(pass, ENDED_COMPLETED);
    else if (pass->worker->fleet->draining)
        end_pass(pass, ENDED_DRAINED);
    else if (lease_others_wait(pass->lease))
        end_pass(pass, ENDED_YIELDED);
    else
        timer_start(pass->timer, pass->test_ms);
}

static void claimed_cb(struct lease *lease, void *arg)
{
    struct worker *worker = arg;
    struct pass *pass = memory_new(1, sizeof(*pass));
    *pass = (struct pass){.worker = worker, .lease = lease};
    pass->timer = evtimer_new(daemon_base(worker->fleet->daemon), test_over_cb, pass);
    LIST_INSERT_HEAD(&worker->passes, pass, link);
    read_directive(pass, &lease_assignment(lease)->job->program);
    if (pass->test_ms)
        timer_start(pass->timer, pass->test_ms);
    else
        timer_fire(pass->timer);
}

static void stopped_cb(struct lease *lease, enum lease_stop why, void *arg)
{
    (void)why;
    struct worker *worker = arg;
    struct pass *pass = LIST_FIRST(&worker->passes);
    while (pass && pass->lease != lease)
        pass = LIST_NEXT(pass, link);
    if (pass)
        end_pass(pass, ENDED_CANCELLED);
}

static void registered_cb(void *arg)
{
    struct fleet *fleet = ((struct worker *)arg)->fleet;
    if (++fleet->registered == fleet->worker_count)
        log_fields(LOG_INFO, "ready", NULL);
}

static void drained_cb(void *arg)
{
    struct fleet *fleet = ((struct worker *)arg)->fleet;
    if (++fleet->drained == fleet->worker_count)
        event_base_loopbreak(daemon_base(fleet->daemon));
}

static size_t count_warm_cb(void *arg)
{
    (void)arg;
    return 0;
}

/* Every built-in language, so that the scripts search offers as long as a real worker's. */
static struct worker_view describe_worker(uint64_t slots, struct arena *arena)
{
    struct worker_view view = {.tier = "gvisor", .runtime = "simulated", .slots = (uint32_t)slots};
    const struct language *languages = language_builtins(arena, &view.offer_count);
    view.offers = arena_new(arena, view.offer_count, sizeof(*view.offers));
    for (size_t i = 0; i < view.offer_count; i++) {
        char digest[HASH_HEX_SIZE];
        hash_hex(languages[i].yaml, digest);
        view.offers[i] =
            (struct offer){languages[i].id, "simulated", arena_format(arena, "sha256:%s", digest),
                           languages[i].yaml};
    }
    return view;
}

static int run(struct fleet *fleet, const struct config *config, uint64_t slots, struct error *err)
{
    static const struct claimer_events events = {claimed_cb, stopped_cb, registered_cb, drained_cb,
                                                 count_warm_cb};
    AUTO_ARENA struct arena arena = {0};
    struct worker_view view = describe_worker(slots, &arena);
    fleet->daemon = daemon_new(stop_cb, fleet);
    fleet->workers = arena_new(&arena, fleet->worker_count, sizeof(*fleet->workers));
    struct event_base *base = daemon_base(fleet->daemon);
    int result = 0;
    for (size_t i = 0; result == 0 && i < fleet->worker_count; i++) {
        struct worker *worker = &fleet->workers[i];
        *worker = (struct worker){.fleet = fleet, .view = view};
        worker->view.id = arena_format(&arena, "simulated-%d-%zu", (int)getpid(), i);
        result = claimer_new(&worker->claimer, base, config, &worker->view, &events, worker, err);
    }
    if (result == 0)
        event_base_dispatch(base);
    for (size_t i = 0; i < fleet->worker_count; i++)
        claimer_free(fleet->workers[i].claimer);
    daemon_free(fleet->daemon);
    return result;
}

static bool read_count(const char *text, uint64_t max, uint64_t *count)
{
    return text_to_number(span_of(text), max, count) && *count > 0;
}

int main(int argc, char **argv)
{
    struct fleet fleet = {0};
    uint64_t slots = 0;
    if (argc < 4 || argc > 5 || !read_count(argv[2], MAX_WORKERS, &fleet.worker_count) ||
        !read_count(argv[3], MAX_SLOTS, &slots) ||
        (argc == 5 && !read_count(argv[4], UINT32_MAX, &fleet.max_passes))) {
        fprintf(stderr,
                "usage: simulated-workers REDIS_URL WORKERS SLOTS [PASSES]\n"
                "WORKERS is from 1 to %d, and SLOTS, of each worker, from 1 to %d.\n",
                MAX_WORKERS, MAX_SLOTS);
        return 2;
    }
    struct error err;
    struct config *config = config_new();
    int result = config_load_environment(config, &err);
    if (result == 0)
        result = config_set(config, "redis.url", argv[1], &err);
    if (result == 0)
        result = run(&fleet, config, slots, &err);
    config_free(config);
    if (result < 0)
        fprintf(stderr, "simulated-workers: %s\n", err.text);
    return result < 0 ? 2 : 0;
}
