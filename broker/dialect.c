#include "broker/dialect.h"

#include "core/text.h"

static const char *judge0_find_key(struct request *request)
{
    const char *key = request_header(request, "X-Auth-Token");
    key = key ? key : request_query(request, "X-Auth-Token");
    return key && key[0] ? key : NULL;
}

static json_t *judge0_explain(const struct problem *problem, int *status)
{
    /* Judge0 has no policy, so no client expects that refusal to be empty. */
    if (*status == 401 || (*status == 403 && !text_starts_with(problem->code, "policy_")))
        return NULL;
    if (*status == 404)
        return json_pack("{siss}", "status", 404, "error", "Not Found");
    if (*status == 422 && problem->error.field[0] && text_is_utf8(span_of(problem->error.field)))
        return json_pack("{s[o]}", problem->error.field,
                         json_from_text(error_reason(&problem->error)));
    bool full = strcmp(problem->code, "queue_full") == 0;
    return json_pack("{so}", "error", json_from_text(full ? "queue is full" : problem->error.text));
}

const struct dialect judge0_dialect = {
    (const char *const[]){"/submissions", "/languages", "/statuses", "/about", "/version",
                          "/config_info", "/workers", "/authenticate", "/authorize", "/system_info",
                          "/statistics", "/license", "/isolate", NULL},
    judge0_find_key,
    judge0_explain,
};

/* No key holds a space, and a value with a scheme before it does. */
static const char *piston_find_key(struct request *request)
{
    const char *value = request_header(request, "Authorization");
    return value && !strchr(value, ' ') ? value : NULL;
}

static json_t *piston_explain(const struct problem *problem, int *status)
{
    if (*status == 422)
        *status = 400;
    return json_pack("{so}", "message",
                     json_from_text(*status == 404 ? "Not Found" : problem->error.text));
}

const struct dialect piston_dialect = {
    (const char *const[]){"/api/v2", NULL},
    piston_find_key,
    piston_explain,
};

const struct dialect *dialect_of(const char *path)
{
    static const struct dialect *const dialects[] = {&judge0_dialect, &piston_dialect};
    for (size_t i = 0; path && i < COUNT_OF(dialects); i++)
        for (const char *const *root = dialects[i]->roots; *root; root++)
            if (text_starts_with(path, *root) && strchr("/", path[strlen(*root)]))
                return dialects[i];
    return NULL;
}
