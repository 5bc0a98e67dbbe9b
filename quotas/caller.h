/* Who is asking, and what they may have. */
#ifndef STOCKADE_QUOTAS_CALLER_H
#define STOCKADE_QUOTAS_CALLER_H

#include "core/job.h"

enum { CALLER_ID_SIZE = 96 };

struct allowance {
    bool counted;   /* False for a service: daily and per_minute then do not apply. */
    uint64_t daily; /* Jobs per UTC day. */
    uint64_t per_minute;
    uint64_t in_flight;
    uint64_t program_kb;
    uint64_t tests;      /* Per job. */
    uint64_t data_kb;    /* Test data within one request. */
    uint64_t storage_mb; /* Blobs, suites and examples. */
    struct limits ceiling;
    bool retain;    /* Keep the source for as long as the result. */
    bool clearance; /* For classified data. Only a key's own override gives it. */
};

enum { EPISODE_ID_SIZE = 33, EPISODE_MAX_NAMES = 16, EPISODE_MAX_NAME_BYTES = 64 };

/* How an episode token narrows its key. The lists are words with spaces between them. */
struct episode_scope {
    char id[EPISODE_ID_SIZE]; /* Empty for any other caller. */
    char languages[EPISODE_MAX_NAMES * (EPISODE_MAX_NAME_BYTES + 1)]; /* Empty for all. */
    char datasets[EPISODE_MAX_NAMES * (EPISODE_MAX_NAME_BYTES + 1)];
};

struct caller {
    char id[CALLER_ID_SIZE];  /* Becomes job.caller, and part of Redis keys. */
    char who[CALLER_ID_SIZE]; /* Becomes job.who. Never an address or a hash of one. */
    enum caller_kind kind;
    struct allowance allowance;
    struct episode_scope episode; /* With a token, all else is its key's. */
};

/* What is spent, for rate-limit headers. */
struct usage {
    uint64_t today, in_flight;
    uint64_t reset_s; /* Until the UTC day ends. */
};

#endif
