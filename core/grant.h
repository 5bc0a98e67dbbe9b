/* What a sandbox is granted, and the manifest that states it for a whole job. Pure, so that a
 * broker can tell beforehand what a worker will do. Of a request, only range-checked integers get
 * in. */
#ifndef STOCKADE_CORE_GRANT_H
#define STOCKADE_CORE_GRANT_H

#include "core/hash.h"
#include "core/job.h"
#include "core/json.h"
#include "core/language.h"

enum { MANIFEST_FORMAT = 1 };

struct step_limits {
    uint32_t cpu_ms, wall_ms; /* With the runtime's overhead. The sandbox's user enforces these. */
    uint32_t memory_mb;       /* What {memory_mb} stands for. */
    uint32_t overhead_mb;     /* The runtime's own, allowed on top. */
    uint32_t processes, open_files, file_mb;
};

/* What follows from the language alone. */
struct grant_space {
    uint32_t job_mb, build_mb, work_mb, tmp_mb, shm_mb; /* The in-memory file systems. */
    uint32_t host_tasks; /* A backstop on the host's threads, far above a step's processes. */
};

/* For one program: a job's own, or its checker. */
struct grant {
    const struct language *language;
    struct grant_space space;
    struct step_limits compile, test;
    uint32_t output_kb;
};

struct grant_space grant_space(const struct language *language);
/* Borrows language. -EINVAL: a limit is out of range. */
int grant_derive(struct grant *grant, const struct language *language, enum caller_kind kind,
                 const struct limits *limits, struct error *err);

/* The job's manifest, as a new reference. checker is NULL if the job has none. */
json_t *grant_manifest(const struct job *job, const char *tier, const struct grant *program,
                       const struct grant *checker);
/* The SHA-256 of its compact JSON with sorted keys. */
void grant_manifest_hash(const json_t *manifest, char out[HASH_HEX_SIZE]);

#endif
