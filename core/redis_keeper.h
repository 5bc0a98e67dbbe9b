/* Holds back the replies to writes until replicas have them. The part of redis.h behind
 * redis_run_kept. */
#ifndef STOCKADE_CORE_REDIS_KEEPER_H
#define STOCKADE_CORE_REDIS_KEEPER_H

#include "core/redis.h"

struct redis_keeper;

/* NULL if the settings ask for no replica. Free it once nothing is pending on redis. */
struct redis_keeper *redis_keeper_new(struct redis *redis, const struct config *config);
void redis_keeper_free(struct redis_keeper *keeper); /* Accepts NULL. */

/* With look_first, the script is not run while the replicas are not known to answer. */
void redis_keeper_run(struct redis_keeper *keeper, const struct redis_script *script,
                      struct redis_args *args, bool look_first, redis_reply_fn *done, void *arg);
/* The connection was lost, and the next one may be to another server. Accepts NULL. */
void redis_keeper_doubt(struct redis_keeper *keeper);

#endif
