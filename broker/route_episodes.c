/* POST /v1/episodes, and GET and DELETE /v1/episodes/ID. */
#include <errno.h>

#include "broker/routes.h"
#include "broker/submit.h"
#include "core/hash.h"
#include "core/log.h"
#include "core/text.h"
#include "quotas/episode.h"
#include "quotas/records.h"

extern const struct redis_script lua_episode_mint, lua_episode_visit;

enum { DEFAULT_RUNS = 100, DEFAULT_LIFETIME_S = 3600, TOKEN_DIGITS = 48 };

struct call {
    struct request *request;
    const char *event; /* For the audit log, or NULL. */
    const char *token; /* A new one, or NULL. */
};

static void answer(const struct call *call, const redisReply *reply)
{
    struct request *request = call->request;
    json_t *episode = episode_json(redis_at(reply, 2), redis_number(redis_at(reply, 1)));
    if (call->event)
        log_fields(LOG_INFO, call->event,
                   json_pack("{sb so sO}", "audit", true, "who",
                             json_from_text(request->caller.who), "episode",
                             json_object_get(episode, "id")));
    if (call->token)
        json_object_set_new(episode, "token", json_string(call->token));
    request_reply_json(request, call->token ? 201 : 200, episode);
}

static void refuse_unknown(struct request *request)
{
    request_refuse(request, 404, "not_found", "there is no such episode");
}

static void reply_cb(const redisReply *reply, const struct error *err, void *arg)
{
    (void)err;
    const struct call *call = arg;
    const char *status = redis_text(redis_at(reply, 0));
    if (!reply)
        request_refuse_unavailable(call->request);
    else if (strcmp(status, "ok") == 0)
        answer(call, reply);
    else if (strcmp(status, "full") == 0)
        request_refuse(call->request, 429, "too_many_episodes",
                       "a key may have %ju open episodes: close one first",
                       (uintmax_t)redis_number(redis_at(reply, 1)));
    else if (strcmp(status, "newer") == 0)
        request_refuse(call->request, 503, "newer_format", "a newer Stockade stored this episode");
    else
        refuse_unknown(call->request);
}

static void run(struct call call, const struct redis_script *script, struct redis_args *args)
{
    struct call *kept = arena_new(&call.request->arena, 1, sizeof(*kept));
    *kept = call;
    if (call.event)
        redis_run_kept(call.request->broker->redis, script, args, reply_cb, kept);
    else
        redis_run(call.request->broker->redis, script, args, reply_cb, kept);
}

/* Reads a list of names, and joins them with spaces. */
static int read_names(const struct fields *in, const char *key, struct buffer *out)
{
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    struct texts names = {0};
    if (fields_texts(in, key, EPISODE_MAX_NAMES, EPISODE_MAX_NAME_BYTES, &names) < 0)
        return -EINVAL;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (!name[0] || name[strspn(name, letters)])
            return fields_fail(in, EINVAL, key, "a name has only letters, digits and . _ -");
        buffer_format(out, "%s%s", i ? " " : "", name);
    }
    return 0;
}

void route_episode_mint(struct request *request)
{
    static const char *const known[] = {"languages", "datasets", "runs", "lifetime_s", NULL};
    if (!text_starts_with(request->caller.id, KEY_CALLER_PREFIX)) {
        request_refuse(request, 403, "forbidden", "only an API key can mint an episode token");
        return;
    }
    struct error err = {0};
    struct fields in = {.json = request->json, .arena = &request->arena, .err = &err};
    AUTO_BUFFER struct buffer languages = {0};
    AUTO_BUFFER struct buffer datasets = {0};
    uint32_t runs = DEFAULT_RUNS, lifetime_s = DEFAULT_LIFETIME_S;
    if (fields_only(&in, known) < 0 || read_names(&in, "languages", &languages) < 0 ||
        read_names(&in, "datasets", &datasets) < 0 ||
        fields_number(&in, "runs", 1, EPISODE_MAX_RUNS, &runs) < 0 ||
        fields_number(&in, "lifetime_s", 1, EPISODE_MAX_LIFETIME_S, &lifetime_s) < 0 ||
        (fields_get(&in, "languages") && !languages.len &&
         fields_fail(&in, EINVAL, "languages", "name at least one, or leave it out for all") < 0)) {
        request_refuse_error(request, -EINVAL, &err);
        return;
    }
    char id[EPISODE_ID_SIZE], secret[TOKEN_DIGITS + 1], digest[HASH_HEX_SIZE];
    hash_random_hex(id, sizeof(id));
    hash_random_hex(secret, sizeof(secret));
    const char *token = arena_format(&request->arena, EPISODE_TOKEN_PREFIX "%s", secret);
    hash_hex(span_of(token), digest);

    struct redis_args args = {0};
    redis_add(&args, request->caller.id + strlen(KEY_CALLER_PREFIX));
    redis_add(&args, id);
    redis_add(&args, digest);
    redis_add_span(&args, buffer_span(&languages));
    redis_add_span(&args, buffer_span(&datasets));
    redis_add_number(&args, runs);
    redis_add_number(&args, lifetime_s);
    run((struct call){request, "episode_minted", token}, &lua_episode_mint, &args);
}

static void visit(struct request *request, bool closes)
{
    if (!hash_is_hex(request->params[0], EPISODE_ID_SIZE - 1)) {
        refuse_unknown(request);
        return;
    }
    struct redis_args args = {0};
    redis_add(&args, request->params[0]);
    redis_add(&args, submit_owner(request));
    redis_add_number(&args, closes);
    run((struct call){request, closes ? "episode_closed" : NULL, NULL}, &lua_episode_visit, &args);
}

void route_episode_get(struct request *request)
{
    visit(request, false);
}

void route_episode_close(struct request *request)
{
    visit(request, true);
}
