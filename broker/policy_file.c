#include "broker/policy_file.h"

#include <errno.h>
#include <event2/event.h>

#include "core/clock.h"
#include "core/file.h"
#include "core/log.h"

enum { LOOK_MS = 500 };

struct policy_file {
    const char *path;
    struct rules *rules;
    struct event *timer;
    bool refused;
    /* Digests of the content, or of why there is none: at the last look, and when last judged. */
    char seen[HASH_HEX_SIZE], judged[HASH_HEX_SIZE];
};

static int adopt(struct policy_file *file, struct span text, struct error *err)
{
    struct rules *rules = NULL;
    int result = rules_parse(text, &rules, err);
    if (result < 0)
        return error_wrap(err, result, "%s", file->path);
    rules_free(file->rules);
    file->rules = rules;
    log_fields(LOG_INFO, "policy_loaded",
               json_pack("{sb ss sI}", "audit", true, "sha256", rules->sha256, "rules",
                         (json_int_t)rules->count));
    return 0;
}

/* The first half of a policy can be valid and lack its forbidding rules, so a content counts only
 * once two looks in a row have found it. */
static void look_cb(evutil_socket_t fd, short what, void *arg)
{
    (void)fd, (void)what;
    struct policy_file *file = arg;
    AUTO_BUFFER struct buffer text = {0};
    struct error err = {0};
    char digest[HASH_HEX_SIZE];
    int result = file_read(file->path, RULES_MAX_BYTES, &text, &err);
    hash_hex(result < 0 ? span_of(err.text) : buffer_span(&text), digest);
    bool steady = strcmp(digest, file->seen) == 0;
    memcpy(file->seen, digest, sizeof(digest));
    if (!steady || strcmp(digest, file->judged) == 0)
        return;
    memcpy(file->judged, digest, sizeof(digest));
    file->refused = result < 0 || adopt(file, buffer_span(&text), &err) < 0;
    if (file->refused)
        log_message(LOG_ERROR, "policy_refused", "%s; the earlier policy stays in force", err.text);
}

int policy_file_new(struct policy_file **out, struct event_base *base, const struct config *config,
                    struct error *err)
{
    *out = NULL;
    const char *path = config_text(config, "policy.file");
    if (!path[0])
        return 0;
    struct policy_file *file = memory_new(1, sizeof(*file));
    file->path = path;
    AUTO_BUFFER struct buffer text = {0};
    if (file_read(path, RULES_MAX_BYTES, &text, err) < 0 ||
        adopt(file, buffer_span(&text), err) < 0) {
        policy_file_free(file);
        return error_wrap(err, -EINVAL, "policy.file");
    }
    memcpy(file->judged, file->rules->sha256, sizeof(file->judged));
    file->timer = event_new(base, -1, EV_PERSIST, look_cb, file);
    struct timeval interval = clock_timeval(LOOK_MS);
    event_add(file->timer, &interval);
    *out = file;
    return 0;
}

void policy_file_free(struct policy_file *file)
{
    if (!file)
        return;
    if (file->timer)
        event_free(file->timer);
    rules_free(file->rules);
    free(file);
}

const struct rules *policy_file_rules(const struct policy_file *file)
{
    return file ? file->rules : NULL;
}

bool policy_file_is_refused(const struct policy_file *file)
{
    return file && file->refused;
}
