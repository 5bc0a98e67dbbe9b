#include "quotas/identify.h"

#include <errno.h>
#include <stdio.h>
#include <strings.h>

#include "core/clock.h"
#include "core/log.h"
#include "core/redis_gatherer.h"
#include "core/text.h"
#include "quotas/address.h"
#include "quotas/episode.h"
#include "quotas/policy.h"
#include "quotas/records.h"
#include "quotas/visitor.h"

extern const struct redis_script lua_identify;

enum {
    KNOWN_SLOTS = 1024,
    KNOWN_MS = 5000, /* Bounds the lag if news stops without the connection breaking. */
    SHORT_SECRET_BYTES = 16,
};

/* Credentials that were accepted. It counts only in the era that it was read in. */
struct known {
    char digest[HASH_HEX_SIZE];
    uint64_t era, until_ms;
};

struct identifier {
    struct redis *redis, *news;
    struct gatherer *lookups;
    struct platform *platform; /* Or NULL. */
    struct network *trusted;
    size_t trusted_count;
    char *secret;
    uint64_t era; /* Rises with all news of keys or settings. 0 until news can be heard. */
    struct known anonymous, known[KNOWN_SLOTS];
};

enum claim { CLAIM_NOTHING, CLAIM_KEY, CLAIM_VISITOR, CLAIM_UNREADABLE };

struct lookup {
    struct identifier *identifier;
    uint64_t era;
    enum claim claim;
    char digest[HASH_HEX_SIZE]; /* Of the key or the token. */
    json_t *claims;             /* A visitor's, if the signature is good. */
    bool has_address;
    struct address address;
    identified_fn *done;
    void *arg;

    struct caller caller;
    uint64_t expires_ms; /* Or 0. */
};

static const struct refusal accepted = {0};
static const struct refusal unavailable = {503, "unavailable", "the service cannot reach its store",
                                           1};
static const struct refusal too_new = {503, "unavailable",
                                       "this broker is older than the fleet's records", 1};

static struct refusal unauthorized(const char *code, const char *message)
{
    return (struct refusal){401, code, message, 0};
}

static void news_cb(struct span message, void *arg)
{
    (void)message;
    struct identifier *identifier = arg;
    identifier->era++;
}

static int read_trusted(struct identifier *identifier, const struct config *config,
                        struct error *err)
{
    for (const char *const *text = config_list(config, "broker.trusted_proxies"); *text; text++) {
        size_t index = identifier->trusted_count++;
        identifier->trusted = memory_resize(identifier->trusted, index + 1, sizeof(struct network));
        if (!network_parse(*text, &identifier->trusted[index]))
            return error_set(err, EINVAL,
                             "broker.trusted_proxies: entry %zu is no address or CIDR range",
                             index + 1);
    }
    return 0;
}

static char *read_secret(const struct config *config)
{
    const char *secret = config_text(config, "anonymous.secret");
    char made[HASH_HEX_SIZE];
    if (!secret[0]) {
        log_message(LOG_WARNING, "anonymous_secret",
                    "anonymous.secret is not set: this broker uses a random one, so other brokers "
                    "will count anonymous callers separately");
        hash_random_hex(made, sizeof(made));
        secret = made;
    } else if (strlen(secret) < SHORT_SECRET_BYTES) {
        log_message(LOG_WARNING, "anonymous_secret",
                    "anonymous.secret is short enough to be guessed: use %d bytes or more",
                    SHORT_SECRET_BYTES);
    }
    return memory_string(secret);
}

int identifier_new(struct identifier **out, struct event_base *base, const struct config *config,
                   struct error *err)
{
    *out = NULL;
    struct identifier *identifier = memory_new(1, sizeof(*identifier));
    int result = read_trusted(identifier, config, err);
    if (result == 0)
        result = platform_new(&identifier->platform, config, err);
    if (result == 0)
        result = redis_new(&identifier->redis, base, config, err);
    if (result == 0)
        result = redis_new(&identifier->news, base, config, err);
    if (result < 0) {
        identifier_free(identifier);
        return result;
    }
    identifier->lookups = gatherer_new(base, identifier->redis, &lua_identify, redis_run);
    identifier->secret = read_secret(config);
    redis_subscribe(identifier->news, RECORDS_CHANNEL, news_cb, identifier);
    *out = identifier;
    return 0;
}

void identifier_free(struct identifier *identifier)
{
    if (!identifier)
        return;
    gatherer_close(identifier->lookups);
    redis_free(identifier->redis);
    gatherer_free(identifier->lookups);
    redis_free(identifier->news);
    platform_free(identifier->platform);
    free(identifier->trusted);
    free(identifier->secret);
    free(identifier);
}

/* What follows "Bearer ", or NULL. */
static const char *bearer_token(const char *authorization)
{
    static const char scheme[] = "Bearer ";
    if (strncasecmp(authorization, scheme, strlen(scheme)) != 0)
        return NULL;
    const char *token = authorization + strlen(scheme);
    token += strspn(token, " ");
    return token[0] ? token : NULL;
}

static bool find_address(const struct identifier *identifier, const struct credentials *credentials,
                         struct address *out)
{
    return address_of_client(credentials->peer, credentials->forwarded, identifier->trusted,
                             identifier->trusted_count, out);
}

static struct known *known_slot(struct identifier *identifier, const char *digest)
{
    if (!digest[0])
        return &identifier->anonymous;
    char start[5] = {digest[0], digest[1], digest[2], digest[3]};
    return &identifier->known[strtoul(start, NULL, 16) % KNOWN_SLOTS];
}

static void remember(const struct lookup *lookup, uint64_t now_ms)
{
    uint64_t left_ms = lookup->expires_ms ? lookup->expires_ms - now_ms : KNOWN_MS;
    struct known *known = known_slot(lookup->identifier, lookup->digest);
    memcpy(known->digest, lookup->digest, sizeof(known->digest));
    known->era = lookup->era;
    known->until_ms = clock_ms() + MIN(left_ms, (uint64_t)KNOWN_MS);
}

bool identify_is_known(struct identifier *identifier, const struct credentials *credentials)
{
    char digest[HASH_HEX_SIZE] = "";
    if (credentials->authorization) {
        const char *token = bearer_token(credentials->authorization);
        if (!token)
            return false;
        hash_hex(span_of(token), digest);
    } else {
        struct address address;
        if (!find_address(identifier, credentials, &address))
            return false;
    }
    const struct known *known = known_slot(identifier, digest);
    return known->era > 0 && known->era == identifier_era(identifier) &&
           clock_ms() < known->until_ms && strcmp(known->digest, digest) == 0;
}

uint64_t identifier_era(const struct identifier *identifier)
{
    return redis_connected(identifier->news) ? identifier->era : 0;
}

void identifier_forget(struct identifier *identifier)
{
    if (identifier->era > 0)
        identifier->era++;
}

static struct refusal admit_key(struct lookup *lookup, const redisReply *key, uint64_t now_ms)
{
    const char *id = redis_text(redis_field(key, "id"));
    int kind = text_find(caller_kind_names, CALLER_KINDS, redis_text(redis_field(key, "kind")));
    lookup->expires_ms = redis_number(redis_field(key, "expires_ms"));
    if (redis_number(redis_field(key, "format")) > RECORD_FORMAT)
        return too_new;
    if (kind <= CALLER_ANONYMOUS)
        return unauthorized("invalid_key", "this key is not known");
    if (redis_field(key, "revoked_ms"))
        return unauthorized("key_revoked", "this key was revoked");
    if (lookup->expires_ms && lookup->expires_ms <= now_ms)
        return unauthorized("key_expired", "this key has expired");

    struct caller *caller = &lookup->caller;
    caller->kind = (enum caller_kind)kind;
    snprintf(caller->id, sizeof(caller->id), KEY_CALLER_PREFIX "%s", id);
    snprintf(caller->who, sizeof(caller->who), KEY_CALLER_PREFIX "%s:%s", id,
             redis_text(redis_field(key, "name")));
    return accepted;
}

static struct refusal admit_episode(struct lookup *lookup, const redisReply *episode,
                                    uint64_t now_ms)
{
    if (redis_number(redis_field(episode, "format")) > EPISODE_FORMAT)
        return too_new;
    if (redis_field(episode, "closed_ms"))
        return unauthorized("episode_closed", "this episode was closed");
    if (redis_number(redis_field(episode, "expires_ms")) <= now_ms)
        return unauthorized("episode_expired", "this episode has expired");
    episode_read_scope(episode, &lookup->caller.episode);
    return accepted;
}

static struct refusal admit_visitor(struct lookup *lookup, uint64_t now_ms)
{
    const char *fault = "the token is not signed by one of the platform's keys";
    if (lookup->claims)
        fault = visitor_admit(lookup->identifier->platform, lookup->claims, now_ms, &lookup->caller,
                              &lookup->expires_ms);
    return fault ? unauthorized("invalid_token", fault) : accepted;
}

static struct refusal admit_anonymous(struct lookup *lookup, const redisReply *settings,
                                      const char *nonce, uint64_t now_ms)
{
    if (!policy_admits_anonymous(settings))
        return unauthorized("anonymous_disabled",
                            "this service needs a key: send Authorization: Bearer KEY");
    if (!lookup->has_address)
        return (struct refusal){400, "no_client_address",
                                "the proxy gave no usable address for an anonymous caller", 0};
    char hash[HASH_HEX_SIZE];
    address_hash(&lookup->address, lookup->identifier->secret, now_ms, nonce, hash);
    lookup->caller = (struct caller){.who = "anonymous", .kind = CALLER_ANONYMOUS};
    snprintf(lookup->caller.id, sizeof(lookup->caller.id), "anon:%.32s", hash);
    return accepted;
}

static struct refusal admit(struct lookup *lookup, const redisReply *reply)
{
    uint64_t now_ms = redis_number(redis_at(reply, 0));
    const redisReply *settings = redis_at(reply, 1), *key = redis_at(reply, 2);
    struct refusal refusal;
    if (lookup->claim == CLAIM_UNREADABLE)
        refusal = unauthorized("invalid_key", "the Authorization header must be: Bearer KEY");
    else if (!reply)
        refusal = unavailable;
    else if (redis_number(redis_field(settings, "format")) > RECORD_FORMAT)
        refusal = too_new;
    else if (lookup->claim == CLAIM_KEY)
        refusal = admit_key(lookup, key, now_ms);
    else if (lookup->claim == CLAIM_VISITOR)
        refusal = admit_visitor(lookup, now_ms);
    else
        refusal = admit_anonymous(lookup, settings, redis_text(redis_at(reply, 3)), now_ms);

    const redisReply *episode = redis_at(reply, 4);
    if (refusal.status == 0 && redis_count(episode))
        refusal = admit_episode(lookup, episode, now_ms);
    if (refusal.status == 0) {
        lookup->caller.allowance = policy_resolve(lookup->caller.kind, settings, key);
        if (!redis_count(episode)) /* A token is looked up every time. */
            remember(lookup, now_ms);
    }
    return refusal;
}

static void reply_cb(const redisReply *reply, const struct error *err, void *arg)
{
    (void)err;
    struct lookup *lookup = arg;
    struct refusal refusal = admit(lookup, reply);
    if (refusal.status)
        lookup->done(NULL, &refusal, lookup->arg);
    else
        lookup->done(&lookup->caller, NULL, lookup->arg);
    json_decref(lookup->claims);
    free(lookup);
}

static enum claim read_claim(struct lookup *lookup, const struct credentials *credentials)
{
    const struct identifier *identifier = lookup->identifier;
    if (!credentials->authorization) {
        lookup->has_address = find_address(identifier, credentials, &lookup->address);
        return CLAIM_NOTHING;
    }
    const char *token = bearer_token(credentials->authorization);
    if (!token)
        return CLAIM_UNREADABLE;
    hash_hex(span_of(token), lookup->digest);
    if (!identifier->platform || text_starts_with(token, KEY_PREFIX))
        return CLAIM_KEY;
    lookup->claims = visitor_verify(identifier->platform, token);
    return CLAIM_VISITOR;
}

void identify(struct identifier *identifier, const struct credentials *credentials,
              identified_fn *done, void *arg)
{
    struct lookup *lookup = memory_new(1, sizeof(*lookup));
    *lookup =
        (struct lookup){.identifier = identifier, .era = identifier->era, .done = done, .arg = arg};
    lookup->claim = read_claim(lookup, credentials);

    char nonce[33] = "";
    if (lookup->claim == CLAIM_NOTHING)
        hash_random_hex(nonce, sizeof(nonce));
    struct redis_args args = {0};
    redis_add(&args, lookup->claim == CLAIM_KEY ? lookup->digest : "");
    redis_add(&args, nonce);
    gatherer_run(identifier->lookups, &args, reply_cb, lookup);
}
