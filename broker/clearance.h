/* The one door through which a request reads a job. */
#ifndef STOCKADE_BROKER_CLEARANCE_H
#define STOCKADE_BROKER_CLEARANCE_H

#include "broker/request.h"

/* As views_read, but a classified job is QUEUE_FORBIDDEN unless the caller's key has clearance now.
 * A wait or a stream may have begun long ago, so the key is asked each time. */
void clearance_read_job(struct request *request, const char *job_id, const char *owner,
                        queue_view_fn *done, void *arg);

#endif
