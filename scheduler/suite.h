/* A suite: stored tests, and the way they are judged. Pure. */
#ifndef STOCKADE_SCHEDULER_SUITE_H
#define STOCKADE_SCHEDULER_SUITE_H

#include "quotas/caller.h"

/* Each job gets a copy of its suite's record, so both of these bound a job too. */
enum {
    SUITE_INLINE_BYTES = 128 << 10, /* Test data past this is moved to blobs, the largest first, */
    SUITE_TINY_BYTES = 96,          /* unless naming a blob would take as much room. */
    SUITE_MAX_BYTES = 4 << 20,
};

/* In one job or suite. One script holds them all, and Redis does nothing else meanwhile. */
enum { TESTS_MAX_BLOBS = 4096 };

#define SUITE_EVERYONE "everyone"
#define SUITE_SIGNED_IN "signed_in"

struct suite {
    const char *id;           /* Not in the record. */
    const char *owner;        /* A caller's id. */
    struct texts shared_with; /* Keys' ids, SUITE_SIGNED_IN or SUITE_EVERYONE. */
    struct test *tests;
    size_t test_count;
    struct group *groups;
    size_t group_count;
    struct compare compare;
    struct checker *checker; /* Or NULL. */
    struct limits limits;
    const char *function; /* Or NULL. */
    bool normalize;
};

extern const struct codec_shape suite_shape;

enum suite_access { SUITE_NO_ACCESS, SUITE_MAY_RUN, SUITE_MAY_READ };
/* An episode's token only runs: a checker of its own would read hidden tests, and judge itself. */
enum suite_access suite_access(const struct suite *suite, const struct caller *caller);

/* The inputs and expected outputs of tests as one list, of twice their number. */
struct data *tests_side(struct test *tests, size_t side);
/* Adds the id of each blob that the tests name, in that list's order and with nothing between. */
void tests_add_blob_ids(struct buffer *out, const struct test *tests, size_t count);
size_t tests_count_blobs(const struct test *tests, size_t count);

/* Turns large data into names of blobs, and gives those blobs, with their bytes, in arena. */
struct data *suite_move_large_data(struct suite *suite, struct arena *arena, size_t *count);

#endif
