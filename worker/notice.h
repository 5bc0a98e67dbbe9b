/* Asks EC2's instance metadata service whether this machine is about to be taken away: by a spot
 * interruption, or by its autoscaling group. */
#ifndef STOCKADE_WORKER_NOTICE_H
#define STOCKADE_WORKER_NOTICE_H

#include "core/config.h"

struct event_base;
struct notice_watch;

/* Called at most once, with "spot_interruption" or "scale_in". */
typedef void notice_fn(const char *kind, void *arg);

/* Where worker.notice_url is empty, *out is NULL and nothing is ever sent. */
int notice_watch_new(struct notice_watch **out, struct event_base *base,
                     const struct config *config, notice_fn *noticed, void *arg, struct error *err);
void notice_watch_free(struct notice_watch *watch); /* Accepts NULL. */

#endif
