/* The part of store.h that uploads and finds blobs. */
#include <errno.h>
#include <stdio.h>

#include "core/hash.h"
#include "core/text.h"
#include "quotas/storage.h"
#include "scheduler/replies.h"
#include "scheduler/store_private.h"

extern const struct redis_script lua_blob_put, lua_blob_check, lua_blob_get, lua_blob_download,
    lua_blob_sizes;

enum { TOKEN_SIZE = 33 };

struct blob_call {
    struct store store;
    char id[HASH_HEX_SIZE];
    store_item_fn *done;
    void *arg;

    /* While an upload is checked. */
    char token[TOKEN_SIZE];
    struct hasher *hasher;
    uint64_t size, hashed;
};

static struct blob_call *call_new(const struct store *store, const char *id, store_item_fn *done,
                                  void *arg)
{
    struct blob_call *call = memory_new(1, sizeof(*call));
    *call = (struct blob_call){.store = *store, .done = done, .arg = arg};
    text_copy(call->id, sizeof(call->id), id);
    return call;
}

static struct redis_args name_blob(const struct store *store, const char *id)
{
    struct redis_args args = {0};
    redis_add(&args, store->caller->id);
    redis_add(&args, id);
    return args;
}

static void answer_cb(const redisReply *reply, const struct error *failure, void *arg)
{
    (void)failure;
    AUTO_FREE struct blob_call *call = arg;
    if (call->hasher)
        hasher_free(call->hasher);
    struct store_item item = {
        .id = call->id,
        .size = redis_number(redis_at(reply, 1)),
        .received = redis_number(redis_at(reply, 2)),
        .complete = redis_number(redis_at(reply, 3)) != 0,
    };
    struct error err = {0};
    int result = store_result(reply, STORE_BLOB, &err);
    call->done(result, result == 0 ? &item : NULL, &err, call->arg);
}

static void end_check(struct blob_call *call, const char *finding)
{
    struct redis_args args = name_blob(&call->store, call->id);
    redis_add(&args, call->token);
    redis_add(&args, finding);
    store_add_ms(&args, &call->store, "store.upload_ttl_s");
    redis_run_kept(call->store.redis, &lua_blob_check, &args, answer_cb, call);
}

static void read_back(struct blob_call *call);

static void read_back_cb(const redisReply *reply, const struct error *failure, void *arg)
{
    struct blob_call *call = arg;
    struct span chunk = redis_span(reply);
    if (!reply) {
        answer_cb(NULL, failure, call);
    } else if (chunk.len == 0) {
        end_check(call, "unread");
    } else {
        hasher_add(call->hasher, chunk);
        call->hashed += chunk.len;
        read_back(call);
    }
}

static void read_back(struct blob_call *call)
{
    if (call->hashed >= call->size) {
        char hash[HASH_HEX_SIZE];
        hasher_hex(call->hasher, hash);
        end_check(call, strcmp(hash, call->id) == 0 ? "good" : "bad");
        return;
    }
    struct redis_args args = {0};
    redis_add(&args, "HGET");
    redis_add_format(&args, REDIS_PREFIX "store:blob:%s:%s:data", call->store.caller->id, call->id);
    redis_add_number(&args, call->hashed / BLOB_CHUNK_BYTES);
    redis_send(call->store.redis, &args, read_back_cb, call);
}

static void put_cb(const redisReply *reply, const struct error *failure, void *arg)
{
    struct blob_call *call = arg;
    if (!reply_says(reply, "check")) {
        answer_cb(reply, failure, call);
        return;
    }
    text_copy(call->token, sizeof(call->token), redis_text(redis_at(reply, 1)));
    call->hasher = hasher_new();
    read_back(call);
}

static bool is_whole(const struct blob_chunk *chunk)
{
    return chunk->bytes.len == chunk->size;
}

int store_check_chunk(const struct store *store, const struct blob_chunk *chunk, struct error *err)
{
    uintmax_t max_bytes = config_number(store->config, "store.max_blob_mb") * MIB;
    uintmax_t quota_bytes = store->caller->allowance.storage_mb * MIB;
    if (chunk->size == 0)
        return error_field(err, EINVAL, "size", "a blob cannot be empty; put \"\" in the test");
    if (chunk->size > MIN(max_bytes, quota_bytes))
        return error_field(err, EMSGSIZE, "size", "the blob has %ju bytes, and %s is %ju",
                           (uintmax_t)chunk->size,
                           max_bytes < quota_bytes ? "the limit" : "this caller's storage quota",
                           MIN(max_bytes, quota_bytes));
    if (chunk->offset % BLOB_CHUNK_BYTES || chunk->offset >= chunk->size)
        return error_field(err, EINVAL, "offset", "must be a multiple of %d, and less than size",
                           BLOB_CHUNK_BYTES);
    uintmax_t due = MIN(chunk->size - chunk->offset, (uint64_t)BLOB_CHUNK_BYTES);
    if (chunk->bytes.len != due)
        return error_set(err, EINVAL, "the chunk at this offset must have %ju bytes, and has %zu",
                         due, chunk->bytes.len);
    if (!is_whole(chunk))
        return 0;
    char hash[HASH_HEX_SIZE];
    hash_hex(chunk->bytes, hash);
    if (strcmp(hash, chunk->id) != 0)
        return error_field(err, EINVAL, "sha256", "is not the hash of what was sent");
    return 0;
}

void store_put_chunk(const struct store *store, const struct blob_chunk *chunk, store_item_fn *done,
                     void *arg)
{
    struct blob_call *call = call_new(store, chunk->id, done, arg);
    call->size = chunk->size;
    char token[TOKEN_SIZE];
    hash_random_hex(token, sizeof(token));

    struct redis_args args = name_blob(store, chunk->id);
    redis_add_number(&args, chunk->size);
    redis_add_number(&args, chunk->offset);
    redis_add_span(&args, chunk->bytes);
    storage_add_limit(&args, store->caller);
    redis_add(&args, token);
    redis_add_number(&args, !chunk->for_suite);
    store_add_ms(&args, store, "store.ttl_s");
    store_add_ms(&args, store, "store.upload_ttl_s");
    redis_add_number(&args, is_whole(chunk));
    /* Replicas get writes in order, so only the one that ends an upload or a suite waits. */
    if (chunk->offset + chunk->bytes.len == chunk->size && !chunk->for_suite)
        redis_run_kept(store->redis, &lua_blob_put, &args, put_cb, call);
    else
        redis_run(store->redis, &lua_blob_put, &args, put_cb, call);
}

void store_get_blob(const struct store *store, const char *id, store_item_fn *done, void *arg)
{
    struct redis_args args = name_blob(store, id);
    redis_run(store->redis, &lua_blob_get, &args, answer_cb, call_new(store, id, done, arg));
}

struct download {
    blob_chunk_fn *done;
    void *arg;
};

static void downloaded_cb(const redisReply *reply, const struct error *failure, void *arg)
{
    (void)failure;
    AUTO_FREE struct download *call = arg;
    struct error err = {0};
    int result = reply_says(reply, "missing")
                     ? error_set(&err, ENOENT, "there is no such blob, or it has no such chunk")
                     : store_result(reply, STORE_BLOB, &err);
    call->done(result, redis_span(redis_at(reply, 1)), &err, call->arg);
}

void store_read_chunk(const struct store *store, const char *id, uint64_t index,
                      blob_chunk_fn *done, void *arg)
{
    struct download *call = memory_new(1, sizeof(*call));
    *call = (struct download){done, arg};
    struct redis_args args = name_blob(store, id);
    redis_add_number(&args, index);
    redis_run(store->redis, &lua_blob_download, &args, downloaded_cb, call);
}

struct sizing {
    struct test *tests;
    size_t count;
    store_done_fn *done;
    void *arg;
};

static int take_sizes(const struct sizing *call, const redisReply *sizes, struct error *err)
{
    size_t next = 0;
    for (size_t side = 0; side < 2 * call->count; side++) {
        struct data *data = tests_side(call->tests, side);
        if (!data->blob)
            continue;
        data->size = redis_number(redis_at(sizes, next++));
        if (data->size)
            continue;
        char field[sizeof(err->field)];
        snprintf(field, sizeof(field), "tests[%zu].%s_blob", side / 2,
                 side % 2 ? "expected" : "stdin");
        return error_field(err, EINVAL, field,
                           "you have no complete blob with this id; it may have expired");
    }
    return 0;
}

static void sized_cb(const redisReply *reply, const struct error *failure, void *arg)
{
    (void)failure;
    AUTO_FREE struct sizing *call = arg;
    struct error err = {0};
    int result = store_result(reply, STORE_BLOB, &err);
    if (result == 0)
        result = take_sizes(call, redis_at(reply, 1), &err);
    call->done(result, &err, call->arg);
}

void store_size_blobs(const struct store *store, struct test *tests, size_t count,
                      store_done_fn *done, void *arg)
{
    struct sizing *call = memory_new(1, sizeof(*call));
    *call = (struct sizing){tests, count, done, arg};
    AUTO_BUFFER struct buffer ids = {0};
    tests_add_blob_ids(&ids, tests, count);
    struct redis_args args = name_blob(store, buffer_text(&ids));
    redis_run(store->redis, &lua_blob_sizes, &args, sized_cb, call);
}
