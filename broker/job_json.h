/* A request's JSON as a job. Pure: no Redis, no clock. Failures name the field, and are -EINVAL (a
 * wrong field), -EMSGSIZE (too large for the caller) or -EACCES (not for this kind of caller). */
#ifndef STOCKADE_BROKER_JOB_JSON_H
#define STOCKADE_BROKER_JOB_JSON_H

#include "broker/fields.h"
#include "core/language.h"
#include "core/tier_rank.h"
#include "quotas/caller.h"

/* What a job is read against. */
struct job_rules {
    const struct caller *caller; /* Its kind and allowance. */
    const struct language *languages;
    size_t language_count;
    bool in_batch;
    const struct suite *suite; /* The one that the job names, which the caller may run; or NULL. */
};

const struct language *job_rules_language(const struct job_rules *rules, const char *id);

struct parsed_job {
    struct job job;      /* Valid. Its id is NULL; caller, who and kind are the rules' caller's. */
    const char *webhook; /* Or NULL. Not yet checked against the operator's list. */
    bool asks_tier;      /* The request names a tier. The policy has the last word on job.tier. */
    enum tier_rank tier;
};

/* in->json may be any JSON value. Nothing in *out points into it, or into rules but for their
 * suite. Blobs have no size yet. */
int job_from_json(const struct fields *in, const struct job_rules *rules, struct parsed_job *out);

/* The parts of a job, for other documents that hold them. None runs job_validate. */

/* Reads language, source, files, entry, args and compiler_options. *language borrows from rules. */
int program_from_json(const struct fields *in, const struct job_rules *rules,
                      struct program *program, const struct language **language);
uint64_t program_size(const struct program *program);
/* Reads the member "limits". Defaults are lowered to the ceiling; a stated figure is refused. A
 * default wall_ms of 0 follows from cpu_ms. */
int limits_from_json(const struct fields *in, const struct limits *defaults,
                     const struct limits *ceiling, struct limits *limits);
/* Reads function and isolation into *job, and checks them against the language. */
int isolation_from_json(const struct fields *in, const struct language *language, struct job *job);
/* Reads compare, checker, limits and groups into *job. */
int judging_from_json(const struct fields *in, const struct job_rules *rules, struct job *job);
/* Reads the list "tests" into *job, as function tests if job->function is set. */
int tests_from_json(const struct fields *in, const struct job_rules *rules, struct job *job);
/* Gives *job the one test "run", fed from the member "stdin". */
int single_test_from_json(const struct fields *in, const struct job_rules *rules, struct job *job);

#endif
