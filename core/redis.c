#include "core/redis.h"

#include <errno.h>
#include <event2/event.h>
#include <signal.h>
#include <sys/queue.h>

#include "core/backoff.h"
#include "core/clock.h"
#include "core/log.h"
#include "core/redis_keeper.h"
#include "core/redis_link.h"
#include "core/redis_sentinel.h"
#include "core/text.h"

enum { FIRST_RETRY_MS = 50, LAST_RETRY_MS = 1000, GRACE_MS = 500, MAX_SCRIPTS = 128 };

enum redis_state { STATE_DOWN, STATE_DIALING, STATE_GREETING, STATE_UP };

/* The connection's own commands have no callback. If one fails, so does the connection. */
enum purpose { FOR_CALLER, FOR_SIGNING_IN, FOR_DATABASE, FOR_ROLE, FOR_PING, FOR_SUBSCRIBING };

struct request {
    STAILQ_ENTRY(request) next;
    enum purpose purpose;
    struct redis_args args;
    const struct redis_script *script; /* Or NULL. */
    bool sent_whole;                   /* The script went as text, not as its digest. */
    uint64_t block_ms;
    uint64_t end; /* Where it ends among the bytes written to the link. */
    redis_reply_fn *done;
    void *arg;
};
STAILQ_HEAD(requests, request);

struct redis {
    struct event_base *base;
    const struct config *config;
    struct redis_target target;
    struct redis_sentinels *sentinels; /* Or NULL. */
    struct redis_keeper *keeper;       /* Or NULL. */
    uint64_t connect_timeout_ms, timeout_ms, ping_ms;

    enum redis_state state;
    struct redis_link *link;
    struct requests waiting, sent;
    uint64_t written, role_asked_ms;
    const struct redis_script *loaded[MAX_SCRIPTS]; /* Sent whole on this link. */
    size_t loaded_count;

    /* The next attempt while down, the next ping while idle, and else the watchdog. */
    struct event *timer;
    uint64_t due_ms, flushed;
    bool in_grace;
    uint32_t failures; /* In a row. */
    bool warned;

    char *channel;
    redis_message_fn *heard;
    void *heard_arg;
    /* A subscriber may not ask for the server's role, and is refused nothing by a replica. So it
     * has a second connection that does ask, and starts anew whenever that one does. */
    struct redis *lookout, *subscriber;
};

static void set_timer(struct redis *redis, uint64_t ms)
{
    struct timeval delay = clock_timeval(ms);
    redis->due_ms = clock_ms() + ms;
    evtimer_add(redis->timer, &delay);
}

static void restart_watchdog(struct redis *redis)
{
    const struct request *oldest = STAILQ_FIRST(&redis->sent);
    redis->in_grace = false;
    redis->flushed = redis_link_flushed(redis->link);
    if (redis->state == STATE_GREETING)
        set_timer(redis, redis->connect_timeout_ms);
    else
        set_timer(redis, oldest ? redis->timeout_ms + oldest->block_ms : redis->ping_ms);
}

static void complete(struct request *request, const redisReply *reply, const struct error *err)
{
    if (request->done)
        request->done(reply, err, request->arg);
    buffer_free(&request->args.encoded);
    free(request);
}

/* Commands that the callbacks send belong to the next attempt. */
static void fail_all(struct redis *redis, const struct error *err)
{
    struct requests failed = STAILQ_HEAD_INITIALIZER(failed);
    STAILQ_CONCAT(&failed, &redis->sent);
    STAILQ_CONCAT(&failed, &redis->waiting);
    for (struct request *request; (request = STAILQ_FIRST(&failed));) {
        STAILQ_REMOVE_HEAD(&failed, next);
        complete(request, NULL, err);
    }
}

static void lost_cb(const char *reason, void *arg);

static void restart_subscriber(const struct redis *lookout, const char *reason)
{
    if (lookout->subscriber && lookout->subscriber->state == STATE_UP)
        lost_cb(reason, lookout->subscriber);
}

static void lost_cb(const char *reason, void *arg)
{
    struct redis *redis = arg;
    struct error err;
    error_set(&err, EAGAIN, "Redis is unavailable: %s", reason);
    /* One line per outage. A command that tries once and reports the failure itself logs none. */
    if (!redis->warned && !redis->subscriber && (redis->state == STATE_UP || redis->failures > 0)) {
        log_message(LOG_WARNING, "redis_unavailable", "%s", err.text);
        redis->warned = true;
    }
    if (redis->state == STATE_UP)
        restart_subscriber(redis, reason);
    redis_keeper_doubt(redis->keeper);
    redis_link_free(redis->link);
    redis->link = NULL;
    redis->state = STATE_DOWN;
    redis->failures++;
    set_timer(redis, backoff_ms(redis->failures, FIRST_RETRY_MS, LAST_RETRY_MS));
    fail_all(redis, &err);
}

/* A script's first run on each link carries its text. So even just after Redis restarts, none is
 * answered NOSCRIPT and overtaken by later commands. */
static bool first_use(struct redis *redis, const struct redis_script *script)
{
    for (size_t i = 0; i < redis->loaded_count; i++)
        if (redis->loaded[i] == script)
            return false;
    if (redis->loaded_count < MAX_SCRIPTS)
        redis->loaded[redis->loaded_count++] = script;
    return true;
}

static void transmit(struct redis *redis, struct request *request)
{
    const struct redis_script *script = request->script;
    struct redis_args head = {0};
    buffer_format(&head.encoded, "*%zu\r\n", request->args.count + (script ? 4 : 0));
    if (script) {
        request->sent_whole = request->sent_whole || first_use(redis, script);
        redis_add(&head, request->sent_whole ? "EVAL" : "EVALSHA");
        redis_add(&head, request->sent_whole ? script->text : script->sha1);
        redis_add(&head, "1");
        redis_add(&head, REDIS_PREFIX);
    }
    redis_link_write(redis->link, buffer_span(&head.encoded));
    redis_link_write(redis->link, buffer_span(&request->args.encoded));
    request->end = redis->written += head.encoded.len + request->args.encoded.len;
    buffer_free(&head.encoded);
    if (!script || request->sent_whole)
        buffer_free(&request->args.encoded);

    bool was_idle = STAILQ_EMPTY(&redis->sent);
    STAILQ_INSERT_TAIL(&redis->sent, request, next);
    if (was_idle)
        restart_watchdog(redis);
}

/* words ends with NULL. */
static void transmit_own(struct redis *redis, enum purpose purpose, const char *const *words)
{
    struct request *request = memory_new(1, sizeof(*request));
    request->purpose = purpose;
    for (; *words; words++)
        redis_add(&request->args, *words);
    transmit(redis, request);
}

/* Unlike ROLE, HELLO is open to every user. */
static void ask_role(struct redis *redis)
{
    redis->role_asked_ms = clock_ms();
    transmit_own(redis, FOR_ROLE, (const char *[]){"HELLO", NULL});
}

static void opened_cb(void *arg)
{
    struct redis *redis = arg;
    const struct redis_target *target = &redis->target;
    redis->state = STATE_GREETING;
    redis->written = redis->loaded_count = 0;
    if (target->user[0] || target->password[0]) {
        const char *user = target->user[0] ? target->user : "default";
        transmit_own(redis, FOR_SIGNING_IN, (const char *[]){"AUTH", user, target->password, NULL});
    }
    if (target->database) {
        AUTO_FREE char *number = memory_format("%u", (unsigned)target->database);
        transmit_own(redis, FOR_DATABASE, (const char *[]){"SELECT", number, NULL});
    }
    ask_role(redis);
    transmit_own(redis, FOR_PING, (const char *[]){"PING", NULL});
}

static void come_up(struct redis *redis)
{
    if (redis->warned)
        log_fields(LOG_INFO, "redis_available", NULL);
    if (redis->failures)
        restart_subscriber(redis, "it may have moved");
    redis->state = STATE_UP;
    redis->failures = 0;
    redis->warned = false;
    for (struct request *request; (request = STAILQ_FIRST(&redis->waiting));) {
        STAILQ_REMOVE_HEAD(&redis->waiting, next);
        transmit(redis, request);
    }
}

/* Why an error reply means that this connection is of no use, or NULL. Redis's own words are not
 * passed on here, since they can hold an address, a user or a password. */
static const char *fatal_fault(enum purpose purpose, const char *text)
{
    static const char *const faults[][2] = {
        {"LOADING", "it is loading its data"},
        {"READONLY", "it is a read-only replica"},
        {"UNBLOCKED", "it has become a replica"},
        {"MASTERDOWN", "it is a replica without a primary"},
        {"MOVED", "it is a cluster node that does not hold Stockade's keys"},
        {"ASK", "it is a cluster node that does not hold Stockade's keys"},
        {"NOAUTH", "it wants a password (see the setting redis.password)"},
        {"DENIED", "it is in protected mode"},
        {"ERR max number of clients", "it has too many clients"},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        if (text_starts_with(text, faults[i][0]))
            return faults[i][1];
    switch (purpose) {
    case FOR_SIGNING_IN:
        return "it refused the user or the password";
    case FOR_DATABASE:
        return "it refused the database's number";
    case FOR_SUBSCRIBING:
        return "it refused a subscription";
    case FOR_ROLE:
    case FOR_PING: /* Even a refusal shows that Redis is alive. */
    case FOR_CALLER:
        break;
    }
    return NULL;
}

static const char *role_fault(const redisReply *hello)
{
    if (strcmp(redis_text(redis_field(hello, "mode")), "sentinel") == 0)
        return "it is a Sentinel, which needs a redis+sentinel:// URL";
    if (strcmp(redis_text(redis_field(hello, "role")), "replica") == 0)
        return "it is a read-only replica";
    return NULL;
}

static void answer_own(struct redis *redis, enum purpose purpose)
{
    if (purpose == FOR_SUBSCRIBING) {
        come_up(redis);
        redis->heard((struct span){0}, redis->heard_arg);
    } else if (purpose == FOR_PING && redis->state == STATE_GREETING) {
        if (!redis->channel)
            come_up(redis);
        else
            transmit_own(redis, FOR_SUBSCRIBING,
                         (const char *[]){"SUBSCRIBE", redis->channel, NULL});
    }
}

static bool reply_cb(const redisReply *reply, void *arg)
{
    struct redis *redis = arg;
    if (redis->channel && redis_count(reply) == 3 &&
        strcmp(redis_text(redis_at(reply, 0)), "message") == 0) {
        redis->heard(redis_span(redis_at(reply, 2)), redis->heard_arg);
        return true;
    }
    struct request *request = STAILQ_FIRST(&redis->sent);
    const char *refusal = reply->type == REDIS_REPLY_ERROR ? reply->str : NULL;
    const char *fault = !request                       ? "it sent an answer that nothing asked for"
                        : refusal                      ? fatal_fault(request->purpose, refusal)
                        : request->purpose == FOR_ROLE ? role_fault(reply)
                                                       : NULL;
    if (fault) {
        lost_cb(fault, redis);
        return false;
    }

    STAILQ_REMOVE_HEAD(&redis->sent, next);
    if (refusal && request->script && !request->sent_whole &&
        text_starts_with(refusal, "NOSCRIPT")) {
        request->sent_whole = true;
        transmit(redis, request);
        return true;
    }
    struct error err = {0};
    if (refusal) {
        const char *echo = strstr(refusal, ", with args beginning with");
        error_set(&err, EIO, "Redis refused %s: %.*s",
                  request->script ? request->script->name : "a command",
                  (int)(echo ? (size_t)(echo - refusal) : strlen(refusal)), refusal);
    }
    answer_own(redis, request->purpose);
    complete(request, refusal ? NULL : reply, &err);
    return true;
}

static void heard_cb(void *arg)
{
    restart_watchdog(arg);
}

/* When the timer runs out, the answer may be waiting unread because this process was paused or
 * starved. So Redis is given up only after a further grace that was itself timed truly. A large
 * command that is still on its way out counts as life as well. */
static void check_silence(struct redis *redis)
{
    uint64_t flushed = redis_link_flushed(redis->link);
    if (flushed > redis->flushed && flushed < STAILQ_FIRST(&redis->sent)->end) {
        restart_watchdog(redis);
    } else if (!redis->in_grace || clock_ms() > redis->due_ms + GRACE_MS) {
        redis->in_grace = true;
        set_timer(redis, GRACE_MS);
    } else {
        lost_cb("it did not answer in time", redis);
    }
}

static void dial(struct redis *redis)
{
    static const struct redis_link_events events = {opened_cb, heard_cb, reply_cb, lost_cb};
    redis->state = STATE_DIALING;
    struct error err;
    int result =
        redis->sentinels ? redis_sentinels_pick(redis->sentinels, &redis->target, &err) : 0;
    if (result == 0)
        redis->link =
            redis_link_new(redis->base, &redis->target, redis->connect_timeout_ms, &events, redis);
    else if (result != -EINPROGRESS)
        lost_cb(err.text, redis);
}

static void sentinels_cb(void *arg)
{
    struct redis *redis = arg;
    if (redis->state == STATE_DIALING && !redis->link)
        dial(redis);
    else if (redis->link && redis_sentinels_moved(redis->sentinels))
        lost_cb("the Sentinels have named another primary", redis);
}

static void timer_cb(evutil_socket_t fd, short what, void *arg)
{
    (void)fd, (void)what;
    struct redis *redis = arg;
    if (redis->state == STATE_DOWN) {
        dial(redis);
    } else if (!STAILQ_EMPTY(&redis->sent)) {
        check_silence(redis);
    } else if (redis->channel) {
        transmit_own(redis, FOR_PING, (const char *[]){"PING", NULL});
    } else {
        ask_role(redis);
    }
}

int redis_new(struct redis **out, struct event_base *base, const struct config *config,
              struct error *err)
{
    *out = NULL;
    struct redis *redis = memory_new(1, sizeof(*redis));
    int result = redis_target_load(&redis->target, config, err);
    if (result < 0) {
        redis_target_free(&redis->target);
        free(redis);
        return result;
    }
    signal(SIGPIPE, SIG_IGN);
    redis->base = base;
    redis->config = config;
    redis->connect_timeout_ms = config_number(config, "redis.connect_timeout_ms");
    redis->timeout_ms = config_number(config, "redis.timeout_ms");
    redis->ping_ms = config_number(config, "redis.ping_ms");
    STAILQ_INIT(&redis->waiting);
    STAILQ_INIT(&redis->sent);
    redis->timer = evtimer_new(base, timer_cb, redis);
    set_timer(redis, 0);
    redis->keeper = redis_keeper_new(redis, config);
    if (redis->target.sentinel_count)
        redis->sentinels = redis_sentinels_new(base, &redis->target, redis->connect_timeout_ms,
                                               redis->ping_ms, sentinels_cb, redis);
    *out = redis;
    return 0;
}

void redis_free(struct redis *redis)
{
    if (!redis)
        return;
    redis_link_free(redis->link);
    redis->link = NULL;
    redis->state = STATE_DOWN;
    struct error err;
    error_set(&err, ECANCELED, "the connection to Redis is closing");
    while (!STAILQ_EMPTY(&redis->sent) || !STAILQ_EMPTY(&redis->waiting))
        fail_all(redis, &err);
    redis_free(redis->lookout);
    redis_keeper_free(redis->keeper);
    redis_sentinels_free(redis->sentinels);
    event_free(redis->timer);
    redis_target_free(&redis->target);
    free(redis->channel);
    free(redis);
}

bool redis_connected(const struct redis *redis)
{
    return redis->state == STATE_UP;
}

/* While Redis is away, a command brings the next attempt forward and shares its fate. So the first
 * one after Redis is back succeeds, and a caller that retries at once cannot spin. */
static void submit(struct redis *redis, struct redis_args *args, struct request model)
{
    struct request *request = memory_new(1, sizeof(*request));
    *request = model;
    request->args = *args;
    *args = (struct redis_args){0};
    if (redis->state == STATE_UP) {
        /* A connection that is never idle, and only reads, would else stay on a replica. */
        if (clock_ms() - redis->role_asked_ms > redis->ping_ms)
            ask_role(redis);
        transmit(redis, request);
        return;
    }
    STAILQ_INSERT_TAIL(&redis->waiting, request, next);
    if (redis->state == STATE_DOWN && redis->due_ms > clock_ms() + FIRST_RETRY_MS)
        set_timer(redis, FIRST_RETRY_MS);
}

void redis_send(struct redis *redis, struct redis_args *args, redis_reply_fn *done, void *arg)
{
    submit(redis, args, (struct request){.done = done, .arg = arg});
}

void redis_send_blocking(struct redis *redis, struct redis_args *args, uint64_t block_ms,
                         redis_reply_fn *done, void *arg)
{
    submit(redis, args, (struct request){.block_ms = block_ms, .done = done, .arg = arg});
}

void redis_run(struct redis *redis, const struct redis_script *script, struct redis_args *args,
               redis_reply_fn *done, void *arg)
{
    submit(redis, args, (struct request){.script = script, .done = done, .arg = arg});
}

void redis_run_kept(struct redis *redis, const struct redis_script *script, struct redis_args *args,
                    redis_reply_fn *done, void *arg)
{
    if (redis->keeper)
        redis_keeper_run(redis->keeper, script, args, false, done, arg);
    else
        redis_run(redis, script, args, done, arg);
}

void redis_run_if_kept(struct redis *redis, const struct redis_script *script,
                       struct redis_args *args, redis_reply_fn *done, void *arg)
{
    if (redis->keeper)
        redis_keeper_run(redis->keeper, script, args, true, done, arg);
    else
        redis_run(redis, script, args, done, arg);
}

/* A socket's path does not move, and Sentinels say when their primary does. */
static void post_lookout(struct redis *redis)
{
    if (redis->lookout || redis->target.path || redis->sentinels)
        return;
    struct error err;
    if (redis_new(&redis->lookout, redis->base, redis->config, &err) == 0)
        redis->lookout->subscriber = redis;
    else
        log_message(LOG_WARNING, "redis_role_unwatched", "%s", err.text);
}

void redis_subscribe(struct redis *redis, const char *channel, redis_message_fn *heard, void *arg)
{
    free(redis->channel);
    redis->channel = memory_string(channel);
    redis->heard = heard;
    redis->heard_arg = arg;
    post_lookout(redis);
    if (redis->state == STATE_UP)
        transmit_own(redis, FOR_SUBSCRIBING, (const char *[]){"SUBSCRIBE", channel, NULL});
}
