/* What blobs and suites have in common. */
#include <errno.h>

#include "scheduler/replies.h"
#include "scheduler/store_private.h"

extern const struct redis_script lua_store_delete, lua_store_list;

enum { PAGE_ITEMS = 200 };

static const char *const kind_names[] = {[STORE_BLOB] = "blob", [STORE_SUITE] = "suite"};

int store_result(const redisReply *reply, enum store_kind kind, struct error *err)
{
    uintmax_t number = redis_number(redis_at(reply, 1));
    if (reply_says(reply, "ok"))
        return 0;
    if (reply_says(reply, "missing"))
        return error_set(err, ENOENT, "there is no such %s", kind_names[kind]);
    if (reply_says(reply, "quota"))
        return error_set(err, EDQUOT, "%s", redis_text(redis_at(reply, 1)));
    if (reply_says(reply, "size"))
        return error_field(err, EINVAL, "size", "was given as %ju for this blob before", number);
    if (reply_says(reply, "gap"))
        return error_field(err, ESPIPE, "offset", "chunks go in order, and the next is at %ju",
                           number);
    if (reply_says(reply, "restarted"))
        return error_set(err, ESPIPE, "the upload was deleted or begun anew while it was checked");
    if (reply_says(reply, "mismatch"))
        return error_field(err, EINVAL, "sha256",
                           "is not the hash of what was sent, so the upload was dropped");
    if (reply_says(reply, "blob_gone"))
        return error_field(err, EINVAL, "tests",
                           "one of the blobs has just expired or been deleted");
    if (reply_says(reply, "newer"))
        return error_set(err, EAGAIN, "the %s was stored by a newer version of Stockade",
                         kind_names[kind]);
    return error_set(err, EAGAIN, "Redis is away, full or short of replicas");
}

void store_add_ms(struct redis_args *args, const struct store *store, const char *setting)
{
    redis_add_number(args, config_number(store->config, setting) * 1000);
}

struct call {
    enum store_kind kind;
    store_done_fn *deleted;
    store_page_fn *listed;
    void *arg;
};

static void deleted_cb(const redisReply *reply, const struct error *failure, void *arg)
{
    (void)failure;
    AUTO_FREE struct call *call = arg;
    struct error err = {0};
    call->deleted(store_result(reply, call->kind, &err), &err, call->arg);
}

void store_delete(const struct store *store, enum store_kind kind, const char *id,
                  store_done_fn *done, void *arg)
{
    struct call *call = memory_new(1, sizeof(*call));
    *call = (struct call){.kind = kind, .deleted = done, .arg = arg};
    bool anybodys = kind == STORE_SUITE && store->caller->kind == CALLER_ADMIN;
    struct redis_args args = {0};
    redis_add(&args, kind_names[kind]);
    redis_add(&args, anybodys ? "" : store->caller->id);
    redis_add(&args, id);
    redis_run_kept(store->redis, &lua_store_delete, &args, deleted_cb, call);
}

static void listed_cb(const redisReply *reply, const struct error *failure, void *arg)
{
    (void)failure;
    AUTO_FREE struct call *call = arg;
    const redisReply *records = redis_at(reply, 1);
    AUTO_FREE struct store_item *items = memory_new(redis_count(records) + 1, sizeof(*items));
    for (size_t i = 0; i < redis_count(records); i++) {
        const redisReply *record = redis_at(records, i);
        items[i] = (struct store_item){
            .id = reply_text_at(record, "id"),
            .size = reply_number_at(record, "size"),
            .received = reply_number_at(record, "received"),
            .complete = reply_number_at(record, "complete") != 0,
            .tests = reply_number_at(record, "tests"),
            .created_ms = reply_number_at(record, "created_ms"),
            .expires_ms = reply_number_at(record, "expires_ms"),
        };
    }
    const char *next = redis_text(redis_at(reply, 2));
    struct store_page page = {items, redis_count(records), *next ? next : NULL};
    struct error err = {0};
    int result = store_result(reply, call->kind, &err);
    call->listed(result, result == 0 ? &page : NULL, &err, call->arg);
}

void store_list(const struct store *store, enum store_kind kind, const char *after,
                store_page_fn *done, void *arg)
{
    struct call *call = memory_new(1, sizeof(*call));
    *call = (struct call){.kind = kind, .listed = done, .arg = arg};
    struct redis_args args = {0};
    redis_add(&args, kind_names[kind]);
    redis_add(&args, store->caller->id);
    redis_add(&args, after);
    redis_add_number(&args, PAGE_ITEMS);
    redis_run(store->redis, &lua_store_list, &args, listed_cb, call);
}
