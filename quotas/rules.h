/* An operator's policy: rules that allow or forbid a job before it is queued. Pure. docs/policy.md
 * describes the file. */
#ifndef STOCKADE_QUOTAS_RULES_H
#define STOCKADE_QUOTAS_RULES_H

#include "core/hash.h"
#include "core/tier_rank.h"
#include "quotas/caller.h"

enum { RULES_FORMAT = 1, RULES_MAX_BYTES = 256 * 1024, RULES_MAX_COUNT = 1000 };

/* Where a job's result goes, other than to its caller. */
enum sink { SINK_WEBHOOK, SINK_EXAMPLE, SINK_CACHE, SINKS };
enum fallback { FALLBACK_ERROR, FALLBACK_NOTIFY, FALLBACK_TERMINATE };
enum topic {
    TOPIC_CALLER,
    TOPIC_KIND,
    TOPIC_LANGUAGE,
    TOPIC_TIER,
    TOPIC_DATASETS,
    TOPIC_LABELS,
    TOPIC_SINKS,
    TOPICS
};
enum figure {
    FIGURE_PROGRAM_KB,
    FIGURE_DATA_KB,
    FIGURE_TESTS,
    FIGURE_CPU_MS,
    FIGURE_WALL_MS,
    FIGURE_MEMORY_MB,
    FIGURE_OUTPUT_KB,
    FIGURES
};
/* Indexed by the enums, and ending with NULL. Labels are indexed by job.classified. */
extern const char *const sink_names[];
extern const char *const fallback_names[];
extern const char *const figure_names[];
extern const char *const label_names[];

struct rule {
    const char *name;
    size_t line;
    bool forbids;
    enum tier_rank tier; /* What an allowing rule gives. */
    struct {
        bool given;
        struct texts names;
    } topics[TOPICS];
    /* An allowing rule's at_most, or a forbidding one's above. */
    struct {
        bool given;
        uint64_t value;
    } figures[FIGURES];
};

struct rules {
    struct rule *items;
    size_t count;
    enum fallback fallback;
    char sha256[HASH_HEX_SIZE]; /* Of the file. */
    struct arena arena;
};

/* -EINVAL, with a text that starts with "line N: ". */
int rules_parse(struct span text, struct rules **out, struct error *err);
void rules_free(struct rules *rules); /* Accepts NULL. */

struct petition {
    const struct caller *caller;
    const struct job *job;
    bool asks_tier; /* The request names `tier`. */
    enum tier_rank tier;
    unsigned sinks; /* A bit for each enum sink. */
};

enum judgement {
    JUDGED_ALLOWED,
    JUDGED_FORBIDDEN,
    JUDGED_UNDECIDED,
    JUDGED_WEAKER_TIER,  /* The request asks for a weaker tier than it would get. */
    JUDGED_UNFIT_TIER,   /* The job needs what only gVisor has, and would get a stronger tier. */
    JUDGED_OUT_OF_SCOPE, /* Of the caller's episode token. */
};

struct decision {
    enum judgement judgement;
    const struct rule *rule; /* The one that decided, or NULL. */
    enum tier_rank tier; /* What the job gets; after JUDGED_WEAKER_TIER, the least it may ask. */
    const char *outside; /* The language or data set that the token lacks. */
};

/* rules may be NULL, which allows all in the default tier. The result borrows from both. */
struct decision rules_decide(const struct rules *rules, const struct petition *petition);

#endif
