#include "worker/pool.h"

#include <assert.h>
#include <errno.h>
#include <event2/event.h>

#include "core/clock.h"
#include "core/log.h"
#include "worker/demand.h"
#include "worker/sandbox_boot.h"
#include "worker/standby.h"

enum {
    FAILURES_FOR_TROUBLE = 3,
    REFILL_DELAY_MS = 5, /* Lets the job that caused a refill get going first. */
    BOOTS_PER_SLOT = 2,  /* A boot spends a third of its time waiting. */
    FIRST_RETRY_MS = 250,
    LAST_RETRY_MS = 4000,
};

struct entry {
    TAILQ_ENTRY(entry) link;
    struct shelf *shelf;
    struct sandbox *sandbox;
    bool standing_by, ready;
};

struct pool_ticket {
    TAILQ_ENTRY(pool_ticket) link;
    struct shelf *shelf;
    pool_taken_fn *taken;
    void *arg;
    bool waited;
};

/* The sandboxes of one kind, oldest first, and those who wait for one. */
struct shelf {
    struct pool *pool;
    const struct launcher *launcher;
    TAILQ_HEAD(entries, entry) entries;
    TAILQ_HEAD(, pool_ticket) tickets;
    size_t held, waiting;
    struct demand demand;
    struct buffer standby; /* The frame for the step that is expected next, or empty. */
    bool failing;          /* Its last boot failed, so only a job or a probe tries again. */
};

struct pool {
    struct host *host;
    struct shelf *shelves;
    size_t shelf_count, next_probe;
    size_t min, max, total;
    struct pool_counts counts;
    struct event *serve, *refill;
    unsigned failures; /* In a row. */
    bool troubled, stands_by;
    pool_trouble_fn *trouble;
    void *arg;
};

static void schedule_refill(struct pool *pool)
{
    uint64_t retry_ms = MIN((uint64_t)FIRST_RETRY_MS << MIN(pool->failures, 8U), LAST_RETRY_MS);
    struct timeval delay = clock_timeval(pool->failures ? retry_ms : REFILL_DELAY_MS);
    if (!evtimer_pending(pool->refill, NULL))
        evtimer_add(pool->refill, &delay);
}

static struct sandbox *remove_entry(struct entry *entry)
{
    struct shelf *shelf = entry->shelf;
    struct sandbox *sandbox = entry->sandbox;
    TAILQ_REMOVE(&shelf->entries, entry, link);
    shelf->held--;
    (*(entry->ready ? &shelf->pool->counts.warm : &shelf->pool->counts.booting))--;
    free(entry);
    return sandbox;
}

void pool_cancel(struct pool_ticket *ticket)
{
    if (!ticket)
        return;
    TAILQ_REMOVE(&ticket->shelf->tickets, ticket, link);
    ticket->shelf->waiting--;
    free(ticket);
}

static void answer_first(struct shelf *shelf, struct sandbox *sandbox, const struct error *err)
{
    struct pool_ticket *first = TAILQ_FIRST(&shelf->tickets);
    assert(first);
    struct pool_ticket ticket = *first;
    pool_cancel(first);
    schedule_refill(shelf->pool);
    ticket.taken(sandbox, sandbox && !ticket.waited, err, ticket.arg);
}

static void set_trouble(struct pool *pool, const char *why)
{
    if (pool->troubled == (why != NULL))
        return;
    pool->troubled = why != NULL;
    pool->trouble(why, pool->arg);
}

/* One waiter pays for each failure, so that none waits for ever. */
static void boot_failed(struct shelf *shelf, const char *why, bool lasting)
{
    struct pool *pool = shelf->pool;
    struct error err;
    error_set(&err, EIO, "a sandbox for %s did not boot: %s",
              shelf->launcher->plan.boot.image->language.id, why);
    if (!pool->troubled)
        log_message(LOG_WARNING, "boot_failed", "%s", err.text);
    shelf->failing = true;
    pool->counts.boot_failures++;
    if (++pool->failures >= FAILURES_FOR_TROUBLE || lasting)
        set_trouble(pool, err.text);
    schedule_refill(pool);
    if (shelf->waiting > shelf->held)
        answer_first(shelf, NULL, &err);
}

static void booted(struct entry *entry)
{
    struct shelf *shelf = entry->shelf;
    struct pool *pool = shelf->pool;
    entry->ready = true;
    pool->counts.booting--;
    pool->counts.warm++;
    pool->failures = 0;
    shelf->failing = false;
    schedule_refill(pool);
    set_trouble(pool, NULL);

    struct error err;
    if (shelf->waiting) {
        answer_first(shelf, remove_entry(entry), NULL);
    } else if (pool->counts.warm > pool->total) {
        sandbox_release(remove_entry(entry));
    } else if (cell_freeze(sandbox_cell(entry->sandbox), true, &err) < 0) {
        sandbox_release(remove_entry(entry));
        boot_failed(shelf, err.text, false);
    }
}

static void news_cb(const char *why, void *arg)
{
    struct entry *entry = arg;
    struct shelf *shelf = entry->shelf;
    if (!why && !entry->standing_by && !shelf->waiting && shelf->standby.len) {
        entry->standing_by = true;
        sandbox_stand_by(entry->sandbox, shelf->launcher, buffer_span(&shelf->standby));
        return;
    }
    if (!why) {
        booted(entry);
        return;
    }
    bool was_ready = entry->ready;
    sandbox_release(remove_entry(entry));
    if (was_ready) {
        log_message(LOG_WARNING, "warm_sandbox_lost", "%s", why);
        event_active(shelf->pool->serve, 0, 0);
        schedule_refill(shelf->pool);
    } else {
        boot_failed(shelf, why, false);
    }
}

static void boot(struct shelf *shelf, bool urgent)
{
    struct pool *pool = shelf->pool;
    struct entry *entry = memory_new(1, sizeof(*entry));
    struct error err;
    pool->counts.boots++;
    int result = host_check_disk(pool->host, &err);
    if (result == 0)
        result = sandbox_new(&entry->sandbox, shelf->launcher, urgent, news_cb, entry, &err);
    if (result < 0) {
        free(entry);
        boot_failed(shelf, err.text, result == -ENOSPC);
        return;
    }
    entry->shelf = shelf;
    TAILQ_INSERT_TAIL(&shelf->entries, entry, link);
    shelf->held++;
    pool->counts.booting++;
}

static struct entry *first_ready(const struct shelf *shelf)
{
    struct entry *entry = TAILQ_FIRST(&shelf->entries);
    while (entry && !entry->ready)
        entry = TAILQ_NEXT(entry, link);
    return entry;
}

static void serve(struct shelf *shelf)
{
    for (struct entry *entry; shelf->waiting && (entry = first_ready(shelf));) {
        struct sandbox *sandbox = remove_entry(entry);
        struct error err;
        cell_hurry(sandbox_cell(sandbox));
        if (cell_freeze(sandbox_cell(sandbox), false, &err) == 0)
            answer_first(shelf, sandbox, NULL);
        else
            sandbox_release(sandbox);
    }
    /* The rest wait for boots, which are no longer background work. */
    struct entry *entry = TAILQ_FIRST(&shelf->entries);
    for (struct pool_ticket *ticket = TAILQ_FIRST(&shelf->tickets); ticket;
         ticket = TAILQ_NEXT(ticket, link)) {
        ticket->waited = true;
        if (entry) {
            cell_hurry(sandbox_cell(entry->sandbox));
            entry = TAILQ_NEXT(entry, link);
        }
    }
    for (size_t lacking = shelf->waiting - MIN(shelf->held, shelf->waiting); lacking; lacking--)
        boot(shelf, true);
}

static void serve_cb(evutil_socket_t fd, short what, void *arg)
{
    (void)fd, (void)what;
    struct pool *pool = arg;
    for (size_t i = 0; i < pool->shelf_count; i++)
        serve(&pool->shelves[i]);
}

static size_t spare(const struct shelf *shelf)
{
    return shelf->held - MIN(shelf->waiting, shelf->held);
}

static size_t target(const struct shelf *shelf)
{
    return demand_target(&shelf->demand, clock_ms(), shelf->pool->min, shelf->pool->max);
}

/* The shelf with the fewest spares among those that want more, and of those the last used. */
static struct shelf *neediest(struct pool *pool)
{
    struct shelf *best = NULL;
    for (struct shelf *shelf = pool->shelves; shelf < pool->shelves + pool->shelf_count; shelf++) {
        if (shelf->failing || spare(shelf) >= target(shelf))
            continue;
        if (!best || spare(shelf) < spare(best) ||
            (spare(shelf) == spare(best) && shelf->demand.last_ms > best->demand.last_ms))
            best = shelf;
    }
    return best;
}

/* Each rule moves a place one way only, so two shelves never take it from each other in turn. */
static bool should_yield(const struct shelf *shelf, const struct shelf *needy)
{
    return spare(shelf) > target(shelf) || spare(shelf) > spare(needy) + 1 ||
           (spare(shelf) > spare(needy) && shelf->demand.last_ms < needy->demand.last_ms);
}

static bool make_room(struct pool *pool, const struct shelf *needy)
{
    size_t spares = 0;
    struct shelf *stalest = NULL;
    for (struct shelf *shelf = pool->shelves; shelf < pool->shelves + pool->shelf_count; shelf++) {
        spares += spare(shelf);
        if (first_ready(shelf) && should_yield(shelf, needy) &&
            (!stalest || shelf->demand.last_ms < stalest->demand.last_ms))
            stalest = shelf;
    }
    if (spares >= pool->total && stalest)
        sandbox_release(remove_entry(first_ready(stalest)));
    return spares < pool->total || stalest;
}

/* Runs only after a take, a boot or a failure. An idle pool has no timer. */
static void refill_cb(evutil_socket_t fd, short what, void *arg)
{
    (void)fd, (void)what;
    struct pool *pool = arg;
    if (pool->troubled) {
        /* Each image in turn, so that one broken image cannot keep the worker out for good. */
        if (pool->counts.booting == 0)
            boot(&pool->shelves[pool->next_probe++ % pool->shelf_count], false);
        return;
    }
    struct shelf *shelf = neediest(pool);
    size_t most_booting = BOOTS_PER_SLOT * host_slots(pool->host);
    if (shelf && pool->counts.booting < most_booting && make_room(pool, shelf)) {
        boot(shelf, false);
        schedule_refill(pool);
    }
}

struct pool *pool_new(struct host *host, const struct config *config, pool_trouble_fn *trouble,
                      void *arg)
{
    struct pool *pool = memory_new(1, sizeof(*pool));
    size_t max = config_number(config, "worker.pool_max");
    *pool = (struct pool){.host = host,
                          .min = config_number(config, "worker.pool_min"),
                          .max = max ? max : 2 * host_slots(host),
                          .total = config_number(config, "worker.pool_total"),
                          .stands_by = config_flag(config, "worker.standby"),
                          .trouble = trouble,
                          .arg = arg};
    const struct launcher *launchers = host_launchers(host, &pool->shelf_count);
    pool->shelves = memory_new(pool->shelf_count, sizeof(*pool->shelves));
    for (size_t i = 0; i < pool->shelf_count; i++) {
        struct shelf *shelf = &pool->shelves[i];
        *shelf = (struct shelf){.pool = pool, .launcher = &launchers[i]};
        TAILQ_INIT(&shelf->entries);
        TAILQ_INIT(&shelf->tickets);
    }
    pool->serve = event_new(launchers->cells->base, -1, 0, serve_cb, pool);
    pool->refill = evtimer_new(launchers->cells->base, refill_cb, pool);
    schedule_refill(pool);
    return pool;
}

static struct shelf *shelf_for(const struct pool *pool, const struct manifest_boot *boot)
{
    /* The rest of a boot manifest follows from its image and tier. */
    struct shelf *shelf = pool->shelves;
    while (shelf->launcher->plan.boot.image != boot->image ||
           shelf->launcher->plan.boot.tier != boot->tier) {
        shelf++;
        assert(shelf < pool->shelves + pool->shelf_count);
    }
    return shelf;
}

void pool_expect(struct pool *pool, const struct manifest_boot *boot, const struct step *step)
{
    struct shelf *shelf = shelf_for(pool, boot);
    if (pool->stands_by && boot->image->standby && boot->tier == tiers[0] &&
        !shelf->launcher->plan.foreign_guest)
        standby_encode(step, boot->image->standby, &shelf->standby);
}

const struct launcher *pool_launcher(const struct pool *pool, const struct manifest_boot *boot)
{
    return shelf_for(pool, boot)->launcher;
}

struct pool_ticket *pool_take(struct pool *pool, const struct manifest_boot *boot,
                              pool_taken_fn *taken, void *arg)
{
    assert(boot->datasets.count == 0 && !boot->observe);
    struct shelf *shelf = shelf_for(pool, boot);
    struct pool_ticket *ticket = memory_new(1, sizeof(*ticket));
    *ticket = (struct pool_ticket){.shelf = shelf, .taken = taken, .arg = arg};
    TAILQ_INSERT_TAIL(&shelf->tickets, ticket, link);
    shelf->waiting++;
    demand_note(&shelf->demand, clock_ms());
    event_active(pool->serve, 0, 0);
    return ticket;
}

struct pool_counts pool_counts(const struct pool *pool)
{
    return pool->counts;
}

void pool_free(struct pool *pool)
{
    if (!pool)
        return;
    for (struct shelf *shelf = pool->shelves; shelf < pool->shelves + pool->shelf_count; shelf++) {
        for (struct pool_ticket *ticket = TAILQ_FIRST(&shelf->tickets), *next; ticket;
             ticket = next) {
            next = TAILQ_NEXT(ticket, link);
            pool_cancel(ticket);
        }
        for (struct entry *entry = TAILQ_FIRST(&shelf->entries), *next; entry; entry = next) {
            next = TAILQ_NEXT(entry, link);
            sandbox_release(remove_entry(entry));
        }
        buffer_free(&shelf->standby);
    }
    event_free(pool->serve);
    event_free(pool->refill);
    free(pool->shelves);
    free(pool);
}
