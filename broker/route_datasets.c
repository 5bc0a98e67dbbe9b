/* /v1/datasets. */
#include <errno.h>

#include "broker/datasets.h"
#include "broker/routes.h"
#include "core/dataset.h"
#include "core/hash.h"
#include "core/log.h"
#include "core/text.h"
#include "quotas/records.h"

extern const struct redis_script lua_dataset_add, lua_dataset_remove;

enum { MAX_CALLERS = 256 };

struct addition {
    struct request *request;
    const char *name;
    struct span record;
};

static void note_change(const struct request *request, const char *event, const char *name,
                        const char *label)
{
    log_fields(LOG_INFO, event,
               json_pack("{sb so ss ss*}", "audit", true, "who",
                         json_from_text(request->caller.who), "dataset", name, "label", label));
}

static bool names_callers(const char *word)
{
    return text_find(caller_kind_names, CALLER_KINDS, word) >= 0 ||
           (text_starts_with(word, KEY_CALLER_PREFIX) &&
            hash_is_hex(word + strlen(KEY_CALLER_PREFIX), KEY_ID_DIGITS));
}

static int read_addition(struct addition *addition, struct error *err)
{
    static const char *const names[] = {"name", "label", "callers", NULL};
    struct request *request = addition->request;
    struct fields in = {.json = request->json, .arena = &request->arena, .err = err};
    struct texts callers = {0};
    int label = LABEL_CLASSIFIED;
    if (fields_only(&in, names) < 0 || fields_require(&in, "name") < 0 ||
        fields_require(&in, "label") < 0 || fields_require(&in, "callers") < 0 ||
        fields_text(&in, "name", DATASET_MAX_NAME_BYTES, &addition->name) < 0 ||
        fields_choice(&in, "label", dataset_label_names, &label) < 0 ||
        fields_texts(&in, "callers", MAX_CALLERS, CALLER_ID_SIZE, &callers) < 0)
        return -EINVAL;
    if (!dataset_name_is_valid(addition->name))
        return fields_fail(&in, EINVAL, "name", "must be " DATASET_NAME_RULE);
    for (size_t i = 0; i < callers.count; i++) {
        if (!names_callers(callers.items[i]))
            return fields_fail(&in, EINVAL, "callers",
                               "each must be anonymous, user, service, admin or key:ID");
    }
    AUTO_JSON json_t *record =
        json_pack("{si ss sO}", "format", DATASET_FORMAT, "label", dataset_label_names[label],
                  "callers", fields_get(&in, "callers"));
    AUTO_BUFFER struct buffer text = {0};
    json_add_to(&text, record, JSON_COMPACT);
    addition->record = arena_span(&request->arena, buffer_span(&text));
    return 0;
}

static void added_cb(const redisReply *reply, const struct error *err, void *arg)
{
    (void)err;
    const struct addition *addition = arg;
    struct request *request = addition->request;
    if (!reply) {
        request_refuse_unavailable(request);
    } else if (reply->integer < 0) {
        request_refuse(request, 422, "invalid_field", "there are %d data sets already: remove one",
                       DATASET_MAX_COUNT);
    } else {
        json_t *entry = dataset_entry(addition->name, addition->record);
        note_change(request, "dataset_added", addition->name, json_text_at(entry, "label"));
        request_reply_json(request, reply->integer ? 201 : 200, entry);
    }
}

void route_dataset_add(struct request *request)
{
    struct addition *addition = arena_new(&request->arena, 1, sizeof(*addition));
    addition->request = request;
    struct error err = {0};
    int result = read_addition(addition, &err);
    if (result < 0) {
        request_refuse_error(request, result, &err);
        return;
    }
    struct redis_args args = {0};
    redis_add(&args, addition->name);
    redis_add_span(&args, addition->record);
    redis_add_number(&args, DATASET_MAX_COUNT);
    redis_run_kept(request->broker->redis, &lua_dataset_add, &args, added_cb, addition);
}

static void insert_by_name(json_t *list, json_t *entry)
{
    size_t at = 0;
    while (at < json_array_size(list) &&
           strcmp(json_text_at(json_array_get(list, at), "name"), json_text_at(entry, "name")) < 0)
        at++;
    json_array_insert(list, at, entry);
}

static void listed_cb(const redisReply *reply, const struct error *err, void *arg)
{
    (void)err;
    struct request *request = arg;
    if (!reply) {
        request_refuse_unavailable(request);
        return;
    }
    bool admin = request->caller.kind == CALLER_ADMIN;
    json_t *list = json_array();
    for (size_t i = 0; i + 1 < redis_count(reply); i += 2) {
        AUTO_JSON json_t *entry =
            dataset_entry(redis_text(redis_at(reply, i)), redis_span(redis_at(reply, i + 1)));
        if (!entry || !(admin || dataset_admits(entry, &request->caller)))
            continue;
        if (!admin)
            json_object_del(entry, "callers");
        insert_by_name(list, entry);
    }
    request_reply_json(request, 200, json_pack("{so}", "datasets", list));
}

void route_dataset_list(struct request *request)
{
    struct redis_args args = {0};
    redis_add(&args, "HGETALL");
    redis_add(&args, DATASETS_KEY);
    redis_send(request->broker->redis, &args, listed_cb, request);
}

static void removed_cb(const redisReply *reply, const struct error *err, void *arg)
{
    (void)err;
    struct request *request = arg;
    if (!reply) {
        request_refuse_unavailable(request);
    } else if (redis_number(reply) == 0) {
        request_refuse(request, 404, "not_found", "there is no such data set");
    } else {
        note_change(request, "dataset_removed", request->params[0], NULL);
        request_reply_json(request, 204, NULL);
    }
}

void route_dataset_remove(struct request *request)
{
    struct redis_args args = {0};
    redis_add(&args, request->params[0]);
    redis_run_kept(request->broker->redis, &lua_dataset_remove, &args, removed_cb, request);
}
