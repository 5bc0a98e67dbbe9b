/* A sandbox before it has a user. Only the pool and the self-check need this. */
#ifndef STOCKADE_WORKER_SANDBOX_BOOT_H
#define STOCKADE_WORKER_SANDBOX_BOOT_H

#include "worker/cell.h"
#include "worker/sandbox.h"
#include "worker/tier.h"

/* How to boot one kind of sandbox. */
struct launcher {
    struct cells *cells;
    struct tier_plan plan;
    uint64_t timeout_ms;
};

/* why is NULL when it has booted. Otherwise it failed, before or after that, and must be released.
 * It is not called once the sandbox is watched. */
typedef void sandbox_news_fn(const char *why, void *arg);

int sandbox_new(struct sandbox **out, const struct launcher *launcher, bool urgent,
                sandbox_news_fn *news, void *arg, struct error *err);
/* Once it has booted: sends frame, from standby_encode. news is then called again. */
void sandbox_stand_by(struct sandbox *sandbox, const struct launcher *launcher, struct span frame);
struct cell *sandbox_cell(const struct sandbox *sandbox);

#endif
