#include "broker/datasets.h"

#include <errno.h>

#include "core/dataset.h"
#include "core/text.h"

json_t *dataset_entry(const char *name, struct span record)
{
    AUTO_JSON json_t *stored = json_loadb((const char *)record.data, record.len, 0, NULL);
    const char *label = json_text_at(stored, "label");
    json_t *callers = json_object_get(stored, "callers");
    if (json_integer_value(json_object_get(stored, "format")) != DATASET_FORMAT || !label ||
        text_find(dataset_label_names, DATASET_LABELS, label) < 0 || !json_is_array(callers))
        return NULL;
    return json_pack("{ss ss sO}", "name", name, "label", label, "callers", callers);
}

bool dataset_admits(const json_t *entry, const struct caller *caller)
{
    const json_t *callers = json_object_get(entry, "callers");
    for (size_t i = 0; i < json_array_size(callers); i++) {
        struct span word = json_span(json_array_get(callers, i));
        if (span_equal(word, span_of(caller_kind_names[caller->kind])) ||
            span_equal(word, span_of(caller->id)))
            return true;
    }
    return false;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

int datasets_from_json(const struct fields *in, struct job *job)
{
    struct texts given = {0};
    if (fields_flag(in, "observe", &job->observe) < 0 ||
        fields_texts(in, "datasets", JOB_MAX_DATASETS, DATASET_MAX_NAME_BYTES, &given) < 0)
        return -EINVAL;
    if (given.count == 0)
        return 0;
    const char **names = arena_new(in->arena, given.count, sizeof(*names));
    memcpy(names, given.items, given.count * sizeof(*names));
    qsort(names, given.count, sizeof(*names), by_name);
    for (size_t i = 0; i < given.count; i++) {
        if (!dataset_name_is_valid(names[i]))
            return fields_fail(in, EINVAL, "datasets", "a name must be " DATASET_NAME_RULE);
        if (i > 0 && strcmp(names[i], names[i - 1]) == 0)
            return fields_fail(in, EINVAL, "datasets", "names %s twice", names[i]);
    }
    job->datasets = (struct texts){names, given.count};
    return 0;
}

void datasets_fetch(struct redis *redis, const struct job *job, redis_reply_fn *done, void *arg)
{
    struct redis_args args = {0};
    redis_add(&args, "HMGET");
    redis_add(&args, DATASETS_KEY);
    for (size_t i = 0; i < job->datasets.count; i++)
        redis_add(&args, job->datasets.items[i]);
    redis_send(redis, &args, done, arg);
}

int datasets_admit(const struct fields *in, const redisReply *records, const struct caller *caller,
                   struct parsed_job *parsed)
{
    struct job *job = &parsed->job;
    for (size_t i = 0; i < job->datasets.count; i++) {
        const char *name = job->datasets.items[i];
        AUTO_JSON json_t *entry = dataset_entry(name, redis_span(redis_at(records, i)));
        if (!entry || !dataset_admits(entry, caller))
            return fields_fail(in, ENOENT, "datasets", "there is no data set %s that you may use",
                               name);
        if (strcmp(json_text_at(entry, "label"), dataset_label_names[LABEL_PUBLIC]) == 0)
            continue;
        if (!caller->allowance.clearance)
            return fields_fail(in, EACCES, "datasets",
                               "%s is classified, and needs a key with clearance", name);
        job->classified = true;
    }
    if (job->classified && parsed->webhook)
        return fields_fail(in, EACCES, "webhook", "a job with a classified data set has none");
    return 0;
}
