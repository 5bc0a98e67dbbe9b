#include "worker/selfcheck.h"

#include <errno.h>
#include <event2/event.h>

#include "core/clock.h"

enum { LIMIT_MB = 8, WITHIN_MB = 2, BEYOND_MB = 128 };

struct check {
    struct event_base *base;
    struct sandbox *sandbox;
    uint32_t margin_mb;
    bool beyond; /* Which of the two steps runs. */
    int result;
    struct error *err;
};

static void finish(struct check *check, const char *fault)
{
    check->result = fault ? error_set(check->err, ENOTSUP, "%s", fault) : 0;
    event_base_loopbreak(check->base);
}

static void probe(struct check *check, uint32_t touched_mb)
{
    check->beyond = touched_mb > LIMIT_MB;
    struct step step = {STEP_PROBE, .limits = {.memory_mb = LIMIT_MB, .file_mb = touched_mb}};
    sandbox_run(check->sandbox, &step);
}

static void output_cb(enum stream_id stream, struct span bytes, void *arg)
{
    (void)stream, (void)bytes, (void)arg;
}

static void exited_cb(const struct sandbox_exit *exit, void *arg)
{
    (void)exit;
    struct check *check = arg;
    uint64_t cpu_us = 0;
    if (check->beyond)
        finish(check, "the memory limit does not bite. The kernel must have its memory controller "
                      "on (cgroup_enable=memory), with the OOM killer enabled");
    else if (cgroup_cpu_us(cell_cgroup(sandbox_cell(check->sandbox)), &cpu_us, check->err) < 0 ||
             cpu_us == 0)
        finish(check, "the sandbox's cgroup counts no CPU time");
    else
        probe(check, BEYOND_MB + 2 * check->margin_mb);
}

static void failed_cb(enum sandbox_failure failure, const char *why, void *arg)
{
    struct check *check = arg;
    finish(check, check->beyond && failure == SANDBOX_OUT_OF_MEMORY ? NULL : why);
}

static void news_cb(const char *why, void *arg)
{
    static const struct sandbox_events events = {
        .output = output_cb, .exited = exited_cb, .failed = failed_cb};
    struct check *check = arg;
    if (why) {
        finish(check, why);
        return;
    }
    sandbox_watch(check->sandbox, &events, check);
    probe(check, WITHIN_MB);
    struct timeval patience = clock_timeval(120000);
    event_base_loopexit(check->base, &patience);
}

int selfcheck_run(const struct launcher *launcher, struct error *err)
{
    struct cells cells = {.base = event_base_new(),
                          .parent = launcher->cells->parent,
                          .cpu_percent = launcher->cells->cpu_percent};
    if (!cells.base)
        return error_set(err, ENOMEM, "cannot make an event loop");
    struct launcher own = *launcher;
    own.cells = &cells;
    struct check check = {
        .base = cells.base, .margin_mb = launcher->plan.boot.tier->margin_mb, .err = err};
    check.result = sandbox_new(&check.sandbox, &own, true, news_cb, &check, err);
    if (check.result == 0) {
        check.result = error_set(err, ETIMEDOUT, "the sandbox hung at its memory limit");
        event_base_dispatch(cells.base);
    }
    sandbox_release(check.sandbox);
    cells_finish(&cells);
    event_base_free(cells.base);
    launcher->cells->made += cells.made;
    return check.result < 0 ? error_wrap(err, check.result, "the self-check failed") : 0;
}
