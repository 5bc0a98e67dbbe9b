/* All that a pass leaves behind. Each record is bounded. */
#ifndef STOCKADE_CORE_EVIDENCE_H
#define STOCKADE_CORE_EVIDENCE_H

#include "core/codec.h"
#include "core/verdict.h"

enum { EVIDENCE_FORMAT = 1, EVIDENCE_MAX_MESSAGE_BYTES = 2048 };

struct stream_evidence {
    struct span excerpt; /* Its start. */
    uint64_t bytes;      /* Of all that was read, as is sha256. */
    const char *sha256;  /* NULL where bytes is 0. */
};

struct compile_evidence {
    bool ok;
    struct span output;
    const char *message; /* The limit that ended it, or NULL. */
    uint32_t cpu_ms, wall_ms;
    uint64_t artifact_bytes; /* The guest's report. */
    struct span effects;     /* As a test's. */
};

struct test_evidence {
    const char *id;
    enum verdict verdict;
    bool exited; /* exit_code holds. It and signal are the guest's report. */
    int32_t exit_code;
    const char *signal;       /* "SIGSEGV", or NULL. */
    uint32_t cpu_ms, wall_ms; /* Measured by the host. */
    uint64_t memory_kb;       /* Sampled or the guest's report; it never decides a verdict. */
    const char *message;      /* Or NULL. */
    struct stream_evidence out, err;

    const char *judge_message; /* A checker's words for the suite's owner, or NULL. */
    bool has_score;            /* A checker gave score, the share of the test's points, 0 to 1. */
    double score;

    struct span outcome;   /* What a function did, as JSON; empty if it is too long to keep. */
    const char *behaviour; /* A digest that must be the same in each round, or NULL. */
    struct span effects;   /* What gVisor saw it do, as JSON; empty unless the job is observed. */
};

struct pass_evidence {
    uint32_t round, pass; /* Both from 1. pass counts through the whole job. */
    const char *worker, *tier, *image, *runtime;
    enum ended ended;
    const char *message; /* Why, for a failure of ours; else NULL. */
    uint64_t started_ms; /* When it was claimed, by Redis's clock. */
    uint32_t wall_ms;
    bool warm;
    const char *evidence_sha256; /* Over the pass's records in the order they were posted. */
    const char *manifest_sha256; /* Of what the worker granted, or NULL if it did not say. */
};

extern const struct codec_shape compile_evidence_shape, test_evidence_shape, pass_evidence_shape;

#endif
