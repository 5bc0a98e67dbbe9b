/* The part of store.h that adds and reads suites. */
#include <errno.h>

#include "core/hash.h"
#include "quotas/storage.h"
#include "scheduler/store_private.h"

extern const struct redis_script lua_suite_salt, lua_suite_add, lua_suite_get, lua_blob_abandon;

struct adding {
    struct store store;
    const struct suite *suite;
    struct buffer record;
    char id[HASH_HEX_SIZE];
    const struct data *moved; /* The blobs to make first. */
    size_t moved_count, next;
    uint64_t offset; /* In the next of them. */
    store_item_fn *done;
    void *arg;
};

static void finish(struct adding *adding, int result, const struct error *err)
{
    struct store_item item = {.id = adding->id, .tests = adding->suite->test_count};
    buffer_free(&adding->record);
    adding->done(result, result == 0 ? &item : NULL, err, adding->arg);
}

/* Whatever is not given up here expires as an abandoned upload does. */
static void refuse(struct adding *adding, int result, const struct error *err)
{
    AUTO_BUFFER struct buffer ids = {0};
    for (size_t i = 0; i <= adding->next && i < adding->moved_count; i++)
        buffer_add_text(&ids, adding->moved[i].blob);
    if (ids.len && result != -EAGAIN) {
        struct redis_args args = {0};
        redis_add(&args, adding->store.caller->id);
        redis_add_span(&args, buffer_span(&ids));
        redis_run(adding->store.redis, &lua_blob_abandon, &args, NULL, NULL);
    }
    finish(adding, result, err);
}

static void added_cb(const redisReply *reply, const struct error *failure, void *arg)
{
    (void)failure;
    struct error err = {0};
    int result = store_result(reply, STORE_SUITE, &err);
    if (result < 0)
        refuse(arg, result, &err);
    else
        finish(arg, 0, &err);
}

static void add_record(struct adding *adding)
{
    AUTO_BUFFER struct buffer blobs = {0};
    tests_add_blob_ids(&blobs, adding->suite->tests, adding->suite->test_count);
    struct redis_args args = {0};
    redis_add(&args, adding->store.caller->id);
    redis_add(&args, adding->id);
    redis_add_span(&args, buffer_span(&adding->record));
    redis_add_span(&args, buffer_span(&blobs));
    redis_add_number(&args, adding->suite->test_count);
    storage_add_limit(&args, adding->store.caller);
    store_add_ms(&args, &adding->store, "store.ttl_s");
    redis_run_kept(adding->store.redis, &lua_suite_add, &args, added_cb, adding);
}

static void put_next(struct adding *adding);

static void put_cb(int result, const struct store_item *blob, const struct error *err, void *arg)
{
    struct adding *adding = arg;
    if (result < 0) {
        refuse(adding, result, err);
        return;
    }
    adding->next += blob->complete;
    adding->offset = blob->complete ? 0 : blob->received;
    put_next(adding);
}

static void put_next(struct adding *adding)
{
    if (adding->next == adding->moved_count) {
        add_record(adding);
        return;
    }
    const struct data *data = &adding->moved[adding->next];
    struct blob_chunk chunk = {data->blob, data->size, adding->offset,
                               span_slice(data->bytes, adding->offset, BLOB_CHUNK_BYTES),
                               .for_suite = true};
    struct error cause = {0};
    int result = store_check_chunk(&adding->store, &chunk, &cause);
    if (result == 0) {
        store_put_chunk(&adding->store, &chunk, put_cb, adding);
        return;
    }
    struct error err = {0};
    refuse(adding, error_field(&err, -result, "tests", "%s", cause.text), &err);
}

/* The id is keyed, so whoever may only run the suite cannot try guesses at its tests against it. */
static void salt_cb(const redisReply *reply, const struct error *failure, void *arg)
{
    (void)failure;
    struct adding *adding = arg;
    struct error err = {0};
    int result = store_result(reply, STORE_SUITE, &err);
    if (result < 0) {
        finish(adding, result, &err);
        return;
    }
    hash_hmac_hex(redis_span(redis_at(reply, 1)), buffer_span(&adding->record), adding->id);
    put_next(adding);
}

void store_add_suite(const struct store *store, struct suite *suite, struct arena *arena,
                     store_item_fn *done, void *arg)
{
    struct adding *adding = arena_new(arena, 1, sizeof(*adding));
    *adding = (struct adding){.store = *store, .suite = suite, .done = done, .arg = arg};
    suite->owner = store->caller->id;
    adding->moved = suite_move_large_data(suite, arena, &adding->moved_count);
    codec_encode(&suite_shape, suite, CODEC_WHOLE, &adding->record);
    if (adding->record.len > SUITE_MAX_BYTES) {
        struct error err = {0};
        int result = error_set(&err, EMSGSIZE,
                               "without its blobs the suite has %zu bytes, and the limit is %d",
                               adding->record.len, SUITE_MAX_BYTES);
        finish(adding, result, &err);
        return;
    }
    char salt[HASH_HEX_SIZE];
    hash_random_hex(salt, sizeof(salt));
    struct redis_args args = {0};
    redis_add(&args, salt);
    redis_run(store->redis, &lua_suite_salt, &args, salt_cb, adding);
}

struct getting {
    struct suite suite;
    const char *id;
    struct arena *arena;
    store_suite_fn *done;
    void *arg;
};

static void got_cb(const redisReply *reply, const struct error *failure, void *arg)
{
    (void)failure;
    struct getting *getting = arg;
    struct error err = {0};
    int result = store_result(reply, STORE_SUITE, &err);
    if (result == 0 && codec_decode(&suite_shape, redis_span(redis_at(reply, 1)), getting->arena,
                                    &getting->suite, &err) < 0)
        result = error_wrap(&err, -EAGAIN, "cannot read the suite");
    getting->suite.id = getting->id;
    getting->done(result, result == 0 ? &getting->suite : NULL, &err, getting->arg);
}

void store_get_suite(const struct store *store, const char *id, struct arena *arena,
                     store_suite_fn *done, void *arg)
{
    struct getting *getting = arena_new(arena, 1, sizeof(*getting));
    *getting =
        (struct getting){.id = arena_string(arena, id), .arena = arena, .done = done, .arg = arg};
    struct redis_args args = {0};
    redis_add(&args, id);
    redis_run(store->redis, &lua_suite_get, &args, got_cb, getting);
}
