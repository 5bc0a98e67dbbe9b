/* A step's process that is started in a warm sandbox before there is a job. The image's hook holds
 * it just before it opens the program. docs/sandbox.md describes this. */
#ifndef STOCKADE_WORKER_STANDBY_H
#define STOCKADE_WORKER_STANDBY_H

#include "worker/manifest.h"

/* Pure. Replaces *out with the frame that starts step's process early. Two steps can use the same
 * process exactly if these bytes are equal. */
void standby_encode(const struct step *step, const char *assignment, struct buffer *out);

#endif
