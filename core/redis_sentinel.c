#include "core/redis_sentinel.h"

#include <errno.h>
#include <event2/event.h>

#include "core/backoff.h"
#include "core/clock.h"
#include "core/log.h"
#include "core/redis.h"
#include "core/redis_link.h"
#include "core/text.h"

enum { FIRST_RETRY_MS = 50, LAST_RETRY_MS = 1000, HOST_SIZE = 256 };

/* Every failover has a higher epoch, so a Sentinel that missed one can be told from the rest. */
struct view {
    uint64_t epoch;
    char host[HOST_SIZE];
    uint16_t port; /* 0: there is no view. */
};

struct sentinel {
    struct redis_sentinels *all;
    const struct redis_target *target;
    struct redis_link *link;
    struct event *timer; /* The next attempt, the next question, or the limit for an answer. */
    struct view view, coming;
    bool tried, asking, ask_again, warned;
    uint32_t failures; /* In a row. */
};

struct redis_sentinels {
    struct event_base *base;
    const char *name;
    uint64_t timeout_ms, poll_ms;
    redis_sentinels_fn *news;
    void *arg;
    struct view picked;
    struct error failure; /* The latest. */
    size_t count;
    struct sentinel items[REDIS_MAX_SENTINELS];
};

static void set_timer(struct sentinel *sentinel, uint64_t ms)
{
    struct timeval delay = clock_timeval(ms);
    evtimer_add(sentinel->timer, &delay);
}

/* words ends with NULL. */
static void say(struct sentinel *sentinel, const char *const *words)
{
    struct redis_args args = {0};
    for (; *words; words++)
        redis_add(&args, *words);
    AUTO_FREE char *head = memory_format("*%zu\r\n", args.count);
    redis_link_write(sentinel->link, span_of(head));
    redis_link_write(sentinel->link, buffer_span(&args.encoded));
    buffer_free(&args.encoded);
}

/* A subscriber may not ask, so the subscription is dropped around the questions. A switch in that
 * gap is found by the next poll. The address has its own question, since the Sentinel that leads a
 * failover reports the new epoch beside the old address until it has finished. */
static void ask(struct sentinel *sentinel)
{
    const char *name = sentinel->all->name;
    sentinel->asking = true;
    sentinel->ask_again = false;
    sentinel->coming = (struct view){0};
    if (sentinel->view.port)
        say(sentinel, (const char *[]){"UNSUBSCRIBE", NULL});
    say(sentinel, (const char *[]){"SENTINEL", "MASTER", name, NULL});
    say(sentinel, (const char *[]){"SENTINEL", "GET-MASTER-ADDR-BY-NAME", name, NULL});
    say(sentinel, (const char *[]){"SUBSCRIBE", "+switch-master", NULL});
    set_timer(sentinel, sentinel->all->timeout_ms);
}

static void opened_cb(void *arg)
{
    struct sentinel *sentinel = arg;
    const struct redis_target *target = sentinel->target;
    const char *user = target->user[0] ? target->user : "default";
    if (target->user[0] || target->password[0])
        say(sentinel, (const char *[]){"AUTH", user, target->password, NULL});
    ask(sentinel);
}

static void lost_cb(const char *reason, void *arg)
{
    struct sentinel *sentinel = arg;
    struct redis_sentinels *all = sentinel->all;
    error_set(&all->failure, EAGAIN, "Sentinel %td of %zu: %s", sentinel - all->items + 1,
              all->count, reason);
    /* While no primary is known, the connection itself reports the failure. */
    if (!sentinel->warned && all->picked.port && sentinel->failures > 0) {
        log_message(LOG_WARNING, "sentinel_unavailable", "%s", all->failure.text);
        sentinel->warned = true;
    }
    redis_link_free(sentinel->link);
    sentinel->link = NULL;
    sentinel->view = (struct view){0};
    sentinel->tried = true;
    set_timer(sentinel, backoff_ms(++sentinel->failures, FIRST_RETRY_MS, LAST_RETRY_MS));
    all->news(all->arg);
}

/* The Sentinel's own words are not passed on, since they can repeat a password. */
static const char *explain_refusal(const char *text)
{
    static const char *const faults[][2] = {
        {"NOAUTH", "it wants a password (see the setting redis.sentinel_password)"},
        {"WRONGPASS", "it refused the user or the password"},
        {"NOPERM", "its user lacks a permission (see `stockade acl sentinel`)"},
        {"ERR No such master", "it watches no primary of that name"},
        {"ERR unknown command", "it is not a Sentinel"},
        {"ERR max number of clients", "it has too many clients"},
        {"DENIED", "it is in protected mode"},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        if (text_starts_with(text, faults[i][0]))
            return faults[i][1];
    return "it refused a command";
}

static void read_address(struct view *view, const redisReply *reply)
{
    const char *host = redis_text(redis_at(reply, 0));
    uint64_t port = redis_number(redis_at(reply, 1));
    if (host[0] && strlen(host) < sizeof(view->host) && port <= UINT16_MAX) {
        text_copy(view->host, sizeof(view->host), host);
        view->port = (uint16_t)port;
    }
}

static void take_answer(struct sentinel *sentinel)
{
    if (sentinel->warned)
        log_fields(LOG_INFO, "sentinel_available", NULL);
    sentinel->view = sentinel->coming;
    sentinel->tried = true;
    sentinel->asking = sentinel->warned = false;
    sentinel->failures = 0;
    set_timer(sentinel, sentinel->ask_again ? 0 : sentinel->all->poll_ms);
    sentinel->all->news(sentinel->all->arg);
}

static bool reply_cb(const redisReply *reply, void *arg)
{
    struct sentinel *sentinel = arg;
    const char *kind = redis_count(reply) == 3 ? redis_text(redis_at(reply, 0)) : "";
    bool is_last = strcmp(kind, "subscribe") == 0;
    if (reply->type == REDIS_REPLY_ERROR || (is_last && !sentinel->coming.port)) {
        lost_cb(is_last ? "it gave no address" : explain_refusal(reply->str), sentinel);
        return false;
    }
    if (is_last)
        take_answer(sentinel);
    else if (strcmp(kind, "message") == 0 && sentinel->asking)
        sentinel->ask_again = true;
    else if (strcmp(kind, "message") == 0)
        ask(sentinel); /* The message has no epoch. */
    else if (redis_count(reply) == 2)
        read_address(&sentinel->coming, reply);
    else if (redis_field(reply, "config-epoch"))
        sentinel->coming.epoch = redis_number(redis_field(reply, "config-epoch"));
    return true;
}

static void heard_cb(void *arg)
{
    (void)arg;
}

static void timer_cb(evutil_socket_t fd, short what, void *arg)
{
    (void)fd, (void)what;
    static const struct redis_link_events events = {opened_cb, heard_cb, reply_cb, lost_cb};
    struct sentinel *sentinel = arg;
    if (!sentinel->link)
        sentinel->link = redis_link_new(sentinel->all->base, sentinel->target,
                                        sentinel->all->timeout_ms, &events, sentinel);
    else if (sentinel->asking)
        lost_cb("it did not answer in time", sentinel);
    else
        ask(sentinel);
}

struct redis_sentinels *redis_sentinels_new(struct event_base *base,
                                            const struct redis_target *target, uint64_t timeout_ms,
                                            uint64_t poll_ms, redis_sentinels_fn *news, void *arg)
{
    struct redis_sentinels *all = memory_new(1, sizeof(*all));
    *all = (struct redis_sentinels){base, target->primary_name,           timeout_ms, poll_ms, news,
                                    arg,  .count = target->sentinel_count};
    for (size_t i = 0; i < all->count; i++) {
        struct sentinel *sentinel = &all->items[i];
        *sentinel = (struct sentinel){all, &target->sentinels[i],
                                      .timer = evtimer_new(base, timer_cb, sentinel)};
        set_timer(sentinel, 0);
    }
    return all;
}

void redis_sentinels_free(struct redis_sentinels *sentinels)
{
    for (size_t i = 0; sentinels && i < sentinels->count; i++) {
        redis_link_free(sentinels->items[i].link);
        event_free(sentinels->items[i].timer);
    }
    free(sentinels);
}

struct poll {
    const struct view *newest; /* Or NULL. */
    bool has_majority, all_tried;
};

static struct poll take_poll(const struct redis_sentinels *all)
{
    struct poll poll = {.all_tried = true};
    size_t answers = 0;
    for (size_t i = 0; i < all->count; i++) {
        const struct view *view = &all->items[i].view;
        poll.all_tried = poll.all_tried && all->items[i].tried;
        answers += view->port != 0;
        if (view->port && (!poll.newest || view->epoch > poll.newest->epoch))
            poll.newest = view;
    }
    poll.has_majority = 2 * answers > all->count;
    return poll;
}

int redis_sentinels_pick(struct redis_sentinels *sentinels, struct redis_target *primary,
                         struct error *err)
{
    struct poll poll = take_poll(sentinels);
    if (!poll.has_majority && !poll.all_tried && !sentinels->picked.port)
        return -EINPROGRESS;
    if (poll.newest)
        sentinels->picked = *poll.newest;
    if (!sentinels->picked.port)
        return error_set(err, EAGAIN, "no Sentinel names the primary. %s", sentinels->failure.text);
    primary->host = sentinels->picked.host;
    primary->port = sentinels->picked.port;
    return 0;
}

/* A majority is believed even with a lower epoch, which is what Sentinels set up anew have. */
bool redis_sentinels_moved(const struct redis_sentinels *sentinels)
{
    struct poll poll = take_poll(sentinels);
    const struct view *picked = &sentinels->picked;
    if (!poll.newest ||
        (poll.newest->port == picked->port && strcmp(poll.newest->host, picked->host) == 0))
        return false;
    return poll.newest->epoch > picked->epoch || poll.has_majority;
}
