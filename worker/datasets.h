/* The data sets on a worker's disk: FOLDER/public/NAME and FOLDER/classified/NAME. */
#ifndef STOCKADE_WORKER_DATASETS_H
#define STOCKADE_WORKER_DATASETS_H

#include "core/dataset.h"

/* An empty folder name gives none. -EINVAL names what is out of place. */
int datasets_load(struct datasets *out, const char *folder, struct arena *arena, struct error *err);
/* The job's own, by looking its names up. It fails for one that is missing, or whose label is
 * higher than the job's. */
int datasets_for_job(struct datasets *out, struct datasets all, const struct job *job,
                     struct arena *arena, struct error *err);

#endif
