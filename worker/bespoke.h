/* A sandbox that is booted for one pass, because its job has data sets or is observed. It is never
 * in the pool, so no other job can get it. */
#ifndef STOCKADE_WORKER_BESPOKE_H
#define STOCKADE_WORKER_BESPOKE_H

#include "worker/pool.h"

struct bespoke;

/* Boots as the pool would for that image and tier, but with all that boot says. It borrows boot's
 * data sets. taken is called once, from the event loop, unless this fails or it is freed first. */
int bespoke_new(struct bespoke **out, const struct pool *pool, const struct manifest_boot *boot,
                size_t test_count, pool_taken_fn *taken, void *arg, struct error *err);
/* The effects since the last call; see observer_take. Accepts NULL. */
struct span bespoke_effects(struct bespoke *bespoke);
/* Release a sandbox that was taken first. Accepts NULL. */
void bespoke_free(struct bespoke *bespoke);

#endif
