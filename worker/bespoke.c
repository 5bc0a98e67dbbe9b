#include "worker/bespoke.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "core/file.h"
#include "core/log.h"
#include "worker/observer.h"
#include "worker/runsc.h"
#include "worker/sandbox_boot.h"

struct bespoke {
    struct arena arena;
    struct launcher launcher;
    struct sandbox *booting;
    struct observer *observer;
    pool_taken_fn *taken;
    void *arg;
};

static void news_cb(const char *why, void *arg)
{
    struct bespoke *bespoke = arg;
    struct sandbox *sandbox = bespoke->booting;
    struct error err = {0};
    bespoke->booting = NULL;
    if (why) {
        error_set(&err, EIO, "a sandbox with data sets or tracing did not boot: %s", why);
        sandbox_release(sandbox);
    }
    bespoke->taken(why ? NULL : sandbox, false, &err, bespoke->arg);
}

/* An image is read-only, so the places for the data sets are empty folders in a mount of their
 * own. Their modes must not depend on the worker's umask. */
static int make_place(const char *path, struct error *err)
{
    if (mkdir(path, 0755) < 0 || chmod(path, 0755) < 0)
        return error_system(err, errno, "cannot make %s", path);
    return 0;
}

static int prepare(struct bespoke *bespoke, size_t test_count, struct error *err)
{
    struct tier_plan *plan = &bespoke->launcher.plan;
    struct arena *arena = &bespoke->arena;
    struct datasets sets = plan->boot.datasets;
    int result = file_make_folders(plan->folder, 0700, err);
    if (result == 0 && sets.count) {
        plan->places = arena_format(arena, "%s/places", plan->folder);
        result = make_place(plan->places, err);
        if (result == 0)
            result = make_place(arena_format(arena, "%s/data", plan->places), err);
    }
    for (size_t i = 0; result == 0 && i < sets.count; i++)
        result =
            make_place(arena_format(arena, "%s/data/%s", plan->places, sets.items[i].name), err);
    if (result == 0 && plan->boot.observe) {
        plan->trace_session = arena_format(arena, "%s/trace.json", plan->folder);
        result = observer_new(&bespoke->observer, bespoke->launcher.cells->base,
                              plan->trace_session, sets, test_count, err);
    }
    return result < 0 ? result : plan->boot.tier->prepare(plan, err);
}

int bespoke_new(struct bespoke **out, const struct pool *pool, const struct manifest_boot *boot,
                size_t test_count, pool_taken_fn *taken, void *arg, struct error *err)
{
    *out = NULL;
    if (boot->tier != &runsc_tier)
        return error_set(err, ENOTSUP, "only the tier gvisor mounts data sets and observes");
    struct bespoke *bespoke = memory_new(1, sizeof(*bespoke));
    *bespoke = (struct bespoke){.launcher = *pool_launcher(pool, boot), .taken = taken, .arg = arg};
    struct tier_plan *plan = &bespoke->launcher.plan;
    plan->boot = *boot;
    plan->folder =
        arena_format(&bespoke->arena, "%s.%" PRIu64, plan->folder, ++bespoke->launcher.cells->made);
    int result = prepare(bespoke, test_count, err);
    if (result == 0)
        result = sandbox_new(&bespoke->booting, &bespoke->launcher, true, news_cb, bespoke, err);
    if (result < 0)
        bespoke_free(bespoke);
    else
        *out = bespoke;
    return result;
}

struct span bespoke_effects(struct bespoke *bespoke)
{
    return observer_take(bespoke ? bespoke->observer : NULL);
}

void bespoke_free(struct bespoke *bespoke)
{
    if (!bespoke)
        return;
    sandbox_release(bespoke->booting);
    observer_free(bespoke->observer);
    struct error err;
    if (file_remove_tree(bespoke->launcher.plan.folder, &err) < 0)
        log_message(LOG_WARNING, "sweep_failed", "%s", err.text);
    arena_free(&bespoke->arena);
    free(bespoke);
}
