#include "quotas/episode.h"

#include "core/text.h"

/* Takes the next word off *list. */
static struct span next_word(const char **list)
{
    struct span word = {(const uint8_t *)*list, strcspn(*list, " ")};
    *list += word.len + strspn(*list + word.len, " ");
    return word;
}

bool episode_lists(const char *list, const char *name)
{
    while (*list)
        if (span_equal(next_word(&list), span_of(name)))
            return true;
    return false;
}

bool episode_or_caller_owns(const char *owner, const struct job *job)
{
    if (text_starts_with(owner, EPISODE_OWNER_PREFIX))
        return job->episode && strcmp(owner + strlen(EPISODE_OWNER_PREFIX), job->episode) == 0;
    return strcmp(owner, job->caller) == 0;
}

static const char *text_at(const redisReply *record, const char *name)
{
    return redis_text(redis_field(record, name));
}

static json_int_t number_at(const redisReply *record, const char *name)
{
    return (json_int_t)redis_number(redis_field(record, name));
}

void episode_read_scope(const redisReply *record, struct episode_scope *scope)
{
    text_copy(scope->id, sizeof(scope->id), text_at(record, "id"));
    text_copy(scope->languages, sizeof(scope->languages), text_at(record, "languages"));
    text_copy(scope->datasets, sizeof(scope->datasets), text_at(record, "datasets"));
}

static json_t *words_json(const char *list)
{
    json_t *words = json_array();
    while (*list)
        json_array_append_new(words, json_from_bytes(next_word(&list)));
    return words;
}

json_t *episode_json(const redisReply *record, uint64_t now_ms)
{
    const char *languages = text_at(record, "languages");
    const char *state = number_at(record, "expires_ms") <= (json_int_t)now_ms ? "expired" : "open";
    return json_pack("{so ss so so sI sI sI sI}", "id", json_from_text(text_at(record, "id")),
                     "state", redis_field(record, "closed_ms") ? "closed" : state, "languages",
                     languages[0] ? words_json(languages) : json_null(), "datasets",
                     words_json(text_at(record, "datasets")), "runs", number_at(record, "runs"),
                     "used", number_at(record, "used"), "created_ms",
                     number_at(record, "created_ms"), "expires_ms",
                     number_at(record, "expires_ms"));
}
