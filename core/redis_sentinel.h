/* Learns from Sentinels where the primary is, and hears when it moves. */
#ifndef STOCKADE_CORE_REDIS_SENTINEL_H
#define STOCKADE_CORE_REDIS_SENTINEL_H

#include "core/redis_target.h"

struct event_base;
struct redis_sentinels;

/* Called from the event loop whenever a Sentinel has answered or failed. */
typedef void redis_sentinels_fn(void *arg);

/* Keeps a link to each of the target's Sentinels, and asks it again every poll_ms. Borrows target.
 */
struct redis_sentinels *redis_sentinels_new(struct event_base *base,
                                            const struct redis_target *target, uint64_t timeout_ms,
                                            uint64_t poll_ms, redis_sentinels_fn *news, void *arg);
void redis_sentinels_free(struct redis_sentinels *sentinels); /* Accepts NULL. */

/* Points *primary at the server to try, which is the last one picked if no Sentinel answers now.
 * Its host lasts until the next pick. -EINPROGRESS: ask again at the next news. -EAGAIN: none is
 * known, and *err says why. */
int redis_sentinels_pick(struct redis_sentinels *sentinels, struct redis_target *primary,
                         struct error *err);
/* Whether the server last picked has been replaced. */
bool redis_sentinels_moved(const struct redis_sentinels *sentinels);

#endif
