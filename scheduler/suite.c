#include "scheduler/suite.h"

#include "core/hash.h"
#include "core/text.h"
#include "quotas/records.h"

enum { SUITE_FORMAT = 1 };

static const struct codec_field suite_fields[] = {
    {CODEC_FIELD(struct suite, owner, CODEC_TEXT)},
    {CODEC_FIELD(struct suite, shared_with, CODEC_TEXTS)},
    {CODEC_FIELD(struct suite, tests, CODEC_ARRAY), .shape = &test_shape,
     .count_offset = offsetof(struct suite, test_count), .max = JOB_MAX_TESTS},
    {CODEC_FIELD(struct suite, groups, CODEC_ARRAY), .shape = &group_shape,
     .count_offset = offsetof(struct suite, group_count), .max = JOB_MAX_GROUPS},
    {CODEC_FIELD(struct suite, compare, CODEC_STRUCT), .shape = &compare_shape},
    {CODEC_FIELD(struct suite, checker, CODEC_POINTER), .shape = &checker_shape},
    {CODEC_FIELD(struct suite, limits, CODEC_STRUCT), .shape = &limits_shape},
    {CODEC_FIELD(struct suite, function, CODEC_TEXT)},
    {CODEC_FIELD(struct suite, normalize, CODEC_FLAG)},
    {0},
};
const struct codec_shape suite_shape = {"suite", sizeof(struct suite), suite_fields, SUITE_FORMAT};

static bool admits(const char *entry, const struct caller *caller)
{
    if (strcmp(entry, SUITE_EVERYONE) == 0)
        return true;
    if (strcmp(entry, SUITE_SIGNED_IN) == 0)
        return caller->kind != CALLER_ANONYMOUS;
    return text_starts_with(caller->id, KEY_CALLER_PREFIX) &&
           strcmp(caller->id + strlen(KEY_CALLER_PREFIX), entry) == 0;
}

enum suite_access suite_access(const struct suite *suite, const struct caller *caller)
{
    if (caller->kind == CALLER_ADMIN || (suite->owner && strcmp(suite->owner, caller->id) == 0))
        return caller->episode.id[0] ? SUITE_MAY_RUN : SUITE_MAY_READ;
    for (size_t i = 0; i < suite->shared_with.count; i++)
        if (admits(suite->shared_with.items[i], caller))
            return SUITE_MAY_RUN;
    return SUITE_NO_ACCESS;
}

struct data *tests_side(struct test *tests, size_t side)
{
    return side % 2 ? &tests[side / 2].expected : &tests[side / 2].input;
}

void tests_add_blob_ids(struct buffer *out, const struct test *tests, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        buffer_add_span(out, span_of(tests[i].input.blob));
        buffer_add_span(out, span_of(tests[i].expected.blob));
    }
}

size_t tests_count_blobs(const struct test *tests, size_t count)
{
    size_t blobs = 0;
    for (size_t i = 0; i < count; i++)
        blobs += (size_t)(tests[i].input.blob != NULL) + (size_t)(tests[i].expected.blob != NULL);
    return blobs;
}

/* Ties go by place, so that equal suites stay equal. */
static int larger_first_cb(const void *left, const void *right, void *tests)
{
    size_t a = *(const size_t *)left;
    size_t b = *(const size_t *)right;
    size_t a_len = tests_side(tests, a)->bytes.len;
    size_t b_len = tests_side(tests, b)->bytes.len;
    return a_len != b_len ? (a_len < b_len) - (a_len > b_len) : (a > b) - (a < b);
}

struct data *suite_move_large_data(struct suite *suite, struct arena *arena, size_t *count)
{
    /* A function's tests are sent to the sandbox in batches, straight from the job. */
    size_t sides = suite->function ? 0 : 2 * suite->test_count;
    size_t *order = arena_new(arena, sides, sizeof(*order));
    size_t inline_bytes = 0;
    for (size_t side = 0; side < sides; side++) {
        order[side] = side;
        inline_bytes += tests_side(suite->tests, side)->bytes.len;
    }
    qsort_r(order, sides, sizeof(*order), larger_first_cb, suite->tests);

    struct data *moved = arena_new(arena, sides, sizeof(*moved));
    size_t named = tests_count_blobs(suite->tests, suite->test_count);
    for (*count = 0; *count < sides && inline_bytes > SUITE_INLINE_BYTES; ++*count) {
        struct data *data = tests_side(suite->tests, order[*count]);
        struct span bytes = data->bytes;
        if (bytes.len <= SUITE_TINY_BYTES || named + *count >= TESTS_MAX_BLOBS)
            break;
        char *id = arena_new(arena, 1, HASH_HEX_SIZE);
        hash_hex(bytes, id);
        *data = (struct data){.present = true, .blob = id, .size = bytes.len};
        moved[*count] = (struct data){.bytes = bytes, .blob = id, .size = bytes.len};
        inline_bytes -= bytes.len;
    }
    return moved;
}
