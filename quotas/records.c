#include "quotas/records.h"

#include <errno.h>
#include <openssl/crypto.h>

#include "core/hash.h"
#include "core/text.h"
#include "quotas/policy.h"

extern const struct redis_script lua_key_add, lua_key_change, lua_key_list, lua_settings_change;

enum { KEY_SECRET_DIGITS = 48, MAX_LIFETIME_S = 10 * 366 * 86400 };

struct call {
    json_t *(*to_json)(const redisReply *reply);
    char key[sizeof(KEY_PREFIX) + KEY_SECRET_DIGITS]; /* A new one, or empty. */
    records_fn *done;
    void *arg;
};

int records_status(const redisReply *reply, const struct error *failure, struct error *err)
{
    if (!reply)
        return error_set(err, EAGAIN, "%s", failure->text);
    const char *status = redis_text(redis_at(reply, 0));
    if (strcmp(status, "ok") == 0)
        return 0;
    const char *message = redis_text(redis_at(reply, 1)), *field = redis_text(redis_at(reply, 2));
    if (field[0])
        return error_field(err, EINVAL, field, "%s", message);
    if (strcmp(status, "missing") == 0)
        return error_set(err, ENOENT, "%s", message);
    return error_set(err, strcmp(status, "quota") == 0 ? EDQUOT : EINVAL, "%s", message);
}

int records_read_offset(const char *text, uint64_t *offset, struct error *err)
{
    *offset = 0;
    if (text && !text_to_number(span_of(text), INT32_MAX, offset))
        return error_field(err, EINVAL, "offset", "must be a whole number from 0 to %d", INT32_MAX);
    return 0;
}

json_t *records_page_json(const char *name, json_t *items, uint64_t next)
{
    return json_pack("{soso}", name, items, "next",
                     next ? json_integer((json_int_t)next) : json_null());
}

static json_t *time_json(const redisReply *record, const char *name)
{
    uint64_t ms = redis_number(redis_field(record, name));
    return ms ? json_integer((json_int_t)ms) : json_null();
}

static json_t *record_json(const redisReply *record)
{
    static const char *const texts[] = {"id", "name", "kind"};
    static const char *const times[] = {"created_ms", "expires_ms", "revoked_ms"};
    json_t *key = json_object();
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        json_object_set_new(key, texts[i],
                            json_from_bytes(redis_span(redis_field(record, texts[i]))));
    for (size_t i = 0; i < COUNT_OF(times); i++)
        json_object_set_new(key, times[i], time_json(record, times[i]));
    json_object_set_new(key, POLICY_OVERRIDES, policy_overrides_json(record));
    return key;
}

static json_t *key_json(const redisReply *reply)
{
    return record_json(redis_at(reply, 1));
}

static json_t *page_json(const redisReply *reply)
{
    json_t *keys = json_array();
    for (size_t i = 0; i < redis_count(redis_at(reply, 1)); i++)
        json_array_append_new(keys, record_json(redis_at(redis_at(reply, 1), i)));
    return records_page_json("keys", keys, redis_number(redis_at(reply, 2)));
}

static json_t *settings_json(const redisReply *reply)
{
    return policy_settings_json(redis_at(reply, 1));
}

static void reply_cb(const redisReply *reply, const struct error *failure, void *arg)
{
    struct call *call = arg;
    struct error err = {0};
    int result = records_status(reply, failure, &err);
    AUTO_JSON json_t *value = result == 0 ? call->to_json(reply) : NULL;
    if (value && call->key[0])
        json_object_set_new(value, "key", json_string(call->key));
    call->done(result, value, &err, call->arg);
    OPENSSL_cleanse(call->key, sizeof(call->key));
    free(call);
}

static struct call *call_new(json_t *(*to_json)(const redisReply *), records_fn *done, void *arg)
{
    struct call *call = memory_new(1, sizeof(*call));
    *call = (struct call){.to_json = to_json, .done = done, .arg = arg};
    return call;
}

static void add_changes(struct redis_args *args, const json_t *changes)
{
    AUTO_BUFFER struct buffer text = {0};
    json_add_to(&text, changes, JSON_COMPACT);
    redis_add_span(args, buffer_span(&text));
}

static int read_expiry(const json_t *value, json_t *changes, struct error *err)
{
    json_int_t seconds = json_integer_value(value);
    if (!json_is_null(value) && (seconds < 1 || seconds > MAX_LIFETIME_S))
        return error_field(err, EINVAL, "expires_in_s", "must be a whole number from 1 to %d",
                           MAX_LIFETIME_S);
    json_object_set_new(changes, "expires_in_s",
                        seconds ? json_sprintf("%lld", (long long)seconds) : json_string(""));
    return 0;
}

static bool is_plain_name(struct span name)
{
    AUTO_BUFFER struct buffer shown = {0};
    text_add_printable(&shown, name, KEY_MAX_NAME_BYTES);
    return name.len > 0 && name.len <= KEY_MAX_NAME_BYTES && span_equal(buffer_span(&shown), name);
}

static int read_identity(const json_t *request, json_t *changes, struct error *err)
{
    json_t *name = json_object_get(request, "name"), *kind = json_object_get(request, "kind");
    if (!is_plain_name(json_span(name)))
        return error_field(err, EINVAL, "name", "must be 1 to %d bytes of printable text",
                           KEY_MAX_NAME_BYTES);
    for (enum caller_kind known = CALLER_USER; known < CALLER_KINDS; known++) {
        if (span_equal(json_span(kind), span_of(caller_kind_names[known]))) {
            json_object_set(changes, "name", name);
            json_object_set(changes, "kind", kind);
            return 0;
        }
    }
    return error_field(err, EINVAL, "kind", "must be admin, user or service");
}

static int read_key(const json_t *request, bool is_new, json_t *changes, struct error *err)
{
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)request, name, value)
    {
        int result = 0;
        if (strcmp(name, "expires_in_s") == 0)
            result = read_expiry(value, changes, err);
        else if (strcmp(name, POLICY_OVERRIDES) == 0)
            result = policy_read_overrides(value, changes, err);
        else if (strcmp(name, "name") != 0 && strcmp(name, "kind") != 0)
            result = error_field(err, EINVAL, name, "unknown field");
        else if (!is_new)
            result = error_field(err, EINVAL, name, "cannot be changed; add a new key");
        if (result < 0)
            return result;
    }
    return is_new ? read_identity(request, changes, err) : 0;
}

void records_add_key(struct redis *redis, const json_t *request, records_fn *done, void *arg)
{
    AUTO_JSON json_t *changes = json_object();
    struct error err;
    int result = read_key(request, true, changes, &err);
    if (result < 0) {
        done(result, NULL, &err, arg);
        return;
    }

    /* The id is shown in logs, so it is no part of the key. A key has 192 random bits, which is
     * why a plain hash is enough to store it. */
    struct call *call = call_new(key_json, done, arg);
    char id[KEY_ID_DIGITS + 1], hash[HASH_HEX_SIZE];
    hash_random_hex(id, sizeof(id));
    memcpy(call->key, KEY_PREFIX, sizeof(KEY_PREFIX));
    hash_random_hex(call->key + strlen(KEY_PREFIX), KEY_SECRET_DIGITS + 1);
    hash_hex(span_of(call->key), hash);

    struct redis_args args = {0};
    redis_add(&args, id);
    redis_add(&args, hash);
    add_changes(&args, changes);
    redis_add_number(&args, KEY_MAX_COUNT);
    redis_run_if_kept(redis, &lua_key_add, &args, reply_cb, call);
}

static void change_key(struct redis *redis, const char *id, const json_t *request, bool revoke,
                       records_fn *done, void *arg)
{
    AUTO_JSON json_t *changes = json_object();
    struct error err;
    /* Checked here so that a key given in place of its id never reaches Redis. */
    int result = hash_is_hex(id, KEY_ID_DIGITS) ? read_key(request, false, changes, &err)
                                                : error_set(&err, ENOENT, "there is no such key");
    if (result < 0) {
        done(result, NULL, &err, arg);
        return;
    }
    struct redis_args args = {0};
    redis_add(&args, id);
    add_changes(&args, changes);
    redis_add(&args, revoke ? "revoke" : "");
    redis_run_kept(redis, &lua_key_change, &args, reply_cb, call_new(key_json, done, arg));
}

void records_change_key(struct redis *redis, const char *id, const json_t *request,
                        records_fn *done, void *arg)
{
    change_key(redis, id, request, false, done, arg);
}

void records_revoke_key(struct redis *redis, const char *id, records_fn *done, void *arg)
{
    change_key(redis, id, NULL, true, done, arg);
}

void records_list_keys(struct redis *redis, uint64_t offset, records_fn *done, void *arg)
{
    struct redis_args args = {0};
    redis_add_number(&args, offset);
    redis_add_number(&args, KEY_PAGE);
    redis_run(redis, &lua_key_list, &args, reply_cb, call_new(page_json, done, arg));
}

void records_change_settings(struct redis *redis, const json_t *patch, records_fn *done, void *arg)
{
    AUTO_JSON json_t *changes = json_object();
    struct error err;
    int result = policy_read_settings(patch, changes, &err);
    if (result < 0) {
        done(result, NULL, &err, arg);
        return;
    }
    struct redis_args args = {0};
    add_changes(&args, changes);
    struct call *call = call_new(settings_json, done, arg);
    if (json_object_size(changes))
        redis_run_kept(redis, &lua_settings_change, &args, reply_cb, call);
    else
        redis_run(redis, &lua_settings_change, &args, reply_cb, call);
}
