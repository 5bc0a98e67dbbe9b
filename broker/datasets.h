/* The register of data sets, and which jobs it admits. It is one hash in Redis: a set's name, and
 * {"format", "label", "callers"} as JSON. */
#ifndef STOCKADE_BROKER_DATASETS_H
#define STOCKADE_BROKER_DATASETS_H

#include "broker/job_json.h"
#include "core/redis.h"

enum { DATASET_FORMAT = 1 };

#define DATASETS_KEY REDIS_PREFIX "datasets"

/* {"name", "label", "callers"}, or NULL if the record is missing, damaged or newer. */
json_t *dataset_entry(const char *name, struct span record);
/* By the entry's list of callers alone. Clearance is a second condition. */
bool dataset_admits(const json_t *entry, const struct caller *caller);

/* Reads `datasets`, sorted, and `observe`. */
int datasets_from_json(const struct fields *in, struct job *job);
/* Asks for the records of the job's sets, in order. */
void datasets_fetch(struct redis *redis, const struct job *job, redis_reply_fn *done, void *arg);
/* Checks the caller against those records, and labels the job. -ENOENT or -EACCES. */
int datasets_admit(const struct fields *in, const redisReply *records, const struct caller *caller,
                   struct parsed_job *parsed);

#endif
