/* The worker's life: start-up, its slots, and handing its work back when it is told to stop. */
#include "worker/worker.h"

#include <event2/event.h>

#include "core/clock.h"
#include "core/daemon.h"
#include "core/hash.h"
#include "core/log.h"
#include "worker/datasets.h"
#include "worker/notice.h"
#include "worker/pass.h"

/* How long Redis gets to take the last evidence. After that the leases run out by themselves. */
enum { HAND_BACK_MS = 10000, HURRIED_HAND_BACK_MS = 1000, WORKER_ID_SIZE = 13 };

struct slot {
    const struct lease *lease; /* NULL while it is free. */
    struct pass *pass;
};

struct worker {
    const struct config *config;
    struct daemon *daemon;
    struct host *host;
    struct claimer *claimer;
    struct pass_services services;
    char id[WORKER_ID_SIZE];
    struct worker_view view;
    struct arena arena;
    struct datasets datasets;
    struct slot *slots;

    enum { WORKER_RUNNING, WORKER_DRAINING, WORKER_HANDING_BACK } state;
    struct event *stop_timer;
    struct notice_watch *notices;
};

static struct slot *find_slot(const struct worker *worker, const struct lease *lease)
{
    for (size_t i = 0; i < worker->view.slots; i++) {
        if (worker->slots[i].lease == lease)
            return &worker->slots[i];
    }
    abort(); /* The claimer holds no more leases than there are slots. */
}

static void claimed_cb(struct lease *lease, void *arg)
{
    struct worker *worker = arg;
    struct slot *slot = find_slot(worker, NULL);
    *slot = (struct slot){lease, pass_start(&worker->services, lease)};
    if (worker->state == WORKER_HANDING_BACK)
        pass_stop(slot->pass, ENDED_DRAINED);
}

static void stopped_cb(struct lease *lease, enum lease_stop why, void *arg)
{
    pass_stop(find_slot(arg, lease)->pass,
              why == LEASE_CANCELLED ? ENDED_CANCELLED : ENDED_WORKER_LOST);
}

static void pass_ended_cb(const struct lease *lease, void *arg)
{
    *find_slot(arg, lease) = (struct slot){0};
}

static void registered_cb(void *arg)
{
    const struct worker *worker = arg;
    json_t *languages = json_array();
    for (size_t i = 0; i < worker->view.offer_count; i++)
        json_array_append_new(languages, json_string(worker->view.offers[i].language));
    log_fields(LOG_INFO, "ready",
               json_pack("{ss si so ss so si}", "worker", worker->id, "slots",
                         (int)worker->view.slots, "languages", languages, "runtime",
                         worker->view.runtime, "cgroup", json_from_text(host_cgroup(worker->host)),
                         "cgroup_version", host_cgroup_version(worker->host)));
}

static void drained_cb(void *arg)
{
    const struct worker *worker = arg;
    event_base_loopbreak(worker->services.base);
}

static size_t count_warm_cb(void *arg)
{
    const struct worker *worker = arg;
    return pool_counts(worker->services.pool).warm;
}

static void trouble_cb(const char *why, void *arg)
{
    struct worker *worker = arg;
    if (why)
        log_message(LOG_ERROR, "trouble", "claiming nothing for now: %s", why);
    else
        log_message(LOG_INFO, "recovered", "claiming again");
    if (worker->claimer)
        claimer_set_trouble(worker->claimer, why);
}

static void wait_to_stop(struct worker *worker, uint64_t ms)
{
    struct timeval delay = clock_timeval(ms);
    evtimer_add(worker->stop_timer, &delay);
}

static void hand_back(struct worker *worker, uint64_t patience_ms)
{
    worker->state = WORKER_HANDING_BACK;
    for (size_t i = 0; i < worker->view.slots; i++) {
        if (worker->slots[i].pass)
            pass_stop(worker->slots[i].pass, ENDED_DRAINED);
    }
    wait_to_stop(worker, patience_ms);
}

static void stop_timer_cb(evutil_socket_t fd, short what, void *arg)
{
    (void)fd, (void)what;
    struct worker *worker = arg;
    if (worker->state == WORKER_DRAINING) {
        hand_back(worker, HAND_BACK_MS);
        return;
    }
    log_message(LOG_WARNING, "not_signed_off", "Redis did not answer; open leases will run out");
    event_base_loopbreak(worker->services.base);
}

static void signal_cb(void *arg)
{
    struct worker *worker = arg;
    if (worker->state != WORKER_RUNNING) {
        hand_back(worker, worker->state == WORKER_DRAINING ? HAND_BACK_MS : HURRIED_HAND_BACK_MS);
        return;
    }
    log_fields(LOG_INFO, "draining", NULL);
    worker->state = WORKER_DRAINING;
    claimer_drain(worker->claimer);
    wait_to_stop(worker, config_number(worker->config, "worker.drain_ms"));
}

static void notice_cb(const char *kind, void *arg)
{
    const struct worker *worker = arg;
    log_fields(LOG_WARNING, "notice", json_pack("{ss}", "kind", kind));
    if (worker->state == WORKER_RUNNING)
        signal_cb(arg);
}

static void describe(struct worker *worker)
{
    const struct images *images = host_images(worker->host);
    hash_random_hex(worker->id, sizeof(worker->id));
    worker->view = (struct worker_view){
        .id = worker->id,
        .tier = host_tiers(worker->host).items[0],
        .tiers = host_tiers(worker->host),
        .runtime = host_runtime(worker->host),
        .slots = (uint32_t)host_slots(worker->host),
        .offers = memory_new(images->count, sizeof(struct offer)),
        .offer_count = images->count,
        .datasets = worker->datasets,
    };
    for (size_t i = 0; i < images->count; i++) {
        const struct image *image = &images->items[i];
        worker->view.offers[i] =
            (struct offer){image->language.id, image->version, image->digest, image->language.yaml};
    }
}

static int start(struct worker *worker, struct error *err)
{
    static const struct claimer_events events = {
        .claimed = claimed_cb,
        .stopped = stopped_cb,
        .registered = registered_cb,
        .drained = drained_cb,
        .count_warm = count_warm_cb,
    };
    const struct config *config = worker->config;
    struct event_base *base = daemon_base(worker->daemon);
    int result = notice_watch_new(&worker->notices, base, config, notice_cb, worker, err);
    if (result == 0)
        result = datasets_load(&worker->datasets, config_text(config, "worker.datasets"),
                               &worker->arena, err);
    if (result == 0)
        result = host_open(&worker->host, base, config, err);
    if (result < 0)
        return result;
    describe(worker);
    worker->slots = memory_new(worker->view.slots, sizeof(*worker->slots));
    worker->stop_timer = evtimer_new(base, stop_timer_cb, worker);
    worker->services = (struct pass_services){
        .base = base,
        .pool = pool_new(worker->host, config, trouble_cb, worker),
        .images = host_images(worker->host),
        .datasets = worker->datasets,
        .data_dir = host_data_dir(worker->host),
        .quantum_ms = config_number(config, "worker.quantum_ms"),
        .deadline_ms = config_number(config, "worker.pass_deadline_ms"),
        .ended = pass_ended_cb,
        .arg = worker,
    };
    result = blob_cache_new(&worker->services.blobs, base, config, worker->services.data_dir,
                            config_number(config, "worker.blob_cache_mb") * MIB, err);
    if (result < 0)
        return result;
    return claimer_new(&worker->claimer, base, config, &worker->view, &events, worker, err);
}

static void clear_up(struct worker *worker)
{
    for (size_t i = 0; i < worker->view.slots; i++) {
        if (worker->slots[i].pass)
            pass_free(worker->slots[i].pass);
    }
    if (worker->claimer)
        claimer_free(worker->claimer);
    blob_cache_free(worker->services.blobs);
    pool_free(worker->services.pool);
    if (worker->stop_timer)
        event_free(worker->stop_timer);
    notice_watch_free(worker->notices);
    host_close(worker->host);
    daemon_free(worker->daemon);
    free(worker->slots);
    free(worker->view.offers);
    arena_free(&worker->arena);
}

int worker_run(const struct config *config, struct error *err)
{
    struct worker worker = {.config = config};
    worker.daemon = daemon_new(signal_cb, &worker);
    int result = start(&worker, err);
    if (result == 0)
        event_base_dispatch(worker.services.base);
    clear_up(&worker);
    if (result == 0)
        log_fields(LOG_INFO, "stopped", NULL);
    return result;
}
