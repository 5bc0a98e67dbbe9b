/* Sends the calls of one script that are made in one turn of the event loop as a single run of it.
 * The script must end with serve() of core/lua/lib/calls.lua. No call waits for a timer. */
#ifndef STOCKADE_CORE_REDIS_GATHERER_H
#define STOCKADE_CORE_REDIS_GATHERER_H

#include "core/redis.h"

enum { GATHERER_MAX_CALLS = 64 };

struct gatherer;
typedef void redis_run_fn(struct redis *redis, const struct redis_script *script,
                          struct redis_args *args, redis_reply_fn *done, void *arg);

/* run is redis_run or one of its kind. */
struct gatherer *gatherer_new(struct event_base *base, struct redis *redis,
                              const struct redis_script *script, redis_run_fn *run);
/* As redis_run, but the call may be served after later commands on the connection. Calls keep their
 * order among themselves, unless the script cuts its reply short. */
void gatherer_run(struct gatherer *gatherer, struct redis_args *args, redis_reply_fn *done,
                  void *arg);
/* The same, for arguments that the caller keeps. */
void gatherer_run_copy(struct gatherer *gatherer, const struct redis_args *args,
                       redis_reply_fn *done, void *arg);
/* Close it, then free the connection, which fails every call, and then free it. Both accept NULL.
 */
void gatherer_close(struct gatherer *gatherer);
void gatherer_free(struct gatherer *gatherer);

#endif
