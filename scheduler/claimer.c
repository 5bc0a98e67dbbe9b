/* A worker's standing in the fleet: registering, heartbeats, claiming and signing off. */
#include <unistd.h>

#include "core/log.h"
#include "scheduler/bell.h"
#include "scheduler/fleet.h"
#include "scheduler/lease_private.h"
#include "scheduler/timer.h"

extern const struct redis_script lua_lease_register, lua_lease_claim, lua_lease_heartbeat,
    lua_lease_report, lua_lease_sign_off, lua_lease_fetch, lua_lease_post, lua_lease_end;

enum { BUSY_BEAT_MS = 200, IDLE_BEAT_MS = 2500, IDLE_BEATS_PER_LEASE = 4, HOST_SIZE = 256 };
enum { STANDING_UNKNOWN, STANDING_KNOWN, STANDING_HELD };

void claimer_wake(struct claimer *claimer)
{
    timer_fire(claimer->step);
}

static struct redis_args worker_args(const struct claimer *claimer)
{
    struct redis_args args = {0};
    redis_add(&args, claimer->worker->id);
    redis_add_number(&args, claimer->lease_ms);
    return args;
}

static void add_standing(struct redis_args *args, const struct claimer *claimer)
{
    redis_add_number(args, claimer->draining);
    redis_add(args, claimer->trouble);
}

static bool has_free_slot(const struct claimer *claimer)
{
    return claimer->lease_count < claimer->worker->slots;
}

static void schedule_beat(struct claimer *claimer)
{
    uint64_t idle_ms = MIN(claimer->lease_ms / IDLE_BEATS_PER_LEASE, (uint64_t)IDLE_BEAT_MS);
    claimer->beat_is_near = claimer->lease_count || claimer->draining;
    timer_start(claimer->beat, claimer->beat_is_near ? MIN(BUSY_BEAT_MS, idle_ms) : idle_ms);
}

static void beat_now(struct claimer *claimer)
{
    if (claimer->beating)
        claimer->beat_again = true;
    else
        timer_fire(claimer->beat);
}

static void hear_leases(struct claimer *claimer, const redisReply *reply)
{
    for (struct lease *lease = TAILQ_FIRST(&claimer->leases); lease;
         lease = TAILQ_NEXT(lease, link)) {
        if (lease->beat_place)
            lease_hear(lease, redis_text(redis_at(reply, lease->beat_place)));
    }
}

static void set_held(struct claimer *claimer, bool held)
{
    if (held != claimer->held)
        log_message(LOG_INFO, held ? "held" : "released", "an operator %s this worker",
                    held ? "drained" : "resumed");
    claimer->held = held;
}

static void beaten_cb(const redisReply *reply, const struct error *err, void *arg)
{
    (void)err;
    struct claimer *claimer = arg;
    claimer->beating = false;
    if (!reply) {
        claimer->reported = false;
        timer_start(claimer->beat, RETRY_MS);
        if (claimer->draining)
            claimer_wake(claimer);
        return;
    }
    claimer->heard_ms = clock_ms();
    hear_leases(claimer, reply);
    uint64_t standing = redis_number(redis_at(reply, 0));
    if (standing == STANDING_UNKNOWN)
        claimer->registered = false;
    else
        set_held(claimer, standing == STANDING_HELD);
    claimer_wake(claimer);
    if (claimer->beat_again)
        timer_fire(claimer->beat);
    else
        schedule_beat(claimer);
}

/* It goes out just before a heartbeat, and is taken as lost if that is. */
static void report_changes(struct claimer *claimer)
{
    size_t warm = claimer->events->count_warm(claimer->arg);
    if (claimer->reported && warm == claimer->reported_warm)
        return;
    claimer->reported = true;
    claimer->reported_warm = warm;
    char host[HOST_SIZE] = "";
    (void)gethostname(host, sizeof(host) - 1);
    struct redis_args args = {0};
    redis_add(&args, claimer->worker->id);
    redis_add(&args, host);
    redis_add_number(&args, warm);
    redis_run(claimer->control, &lua_lease_report, &args, NULL, NULL);
}

static void beat_cb(evutil_socket_t fd, short what, void *arg)
{
    (void)fd, (void)what;
    struct claimer *claimer = arg;
    if (claimer->beating || claimer->drained)
        return;
    claimer->beating = true;
    claimer->beat_again = false;
    report_changes(claimer);
    struct redis_args args = worker_args(claimer);
    add_standing(&args, claimer);
    redis_add_number(&args, has_free_slot(claimer));
    size_t place = 0;
    for (struct lease *lease = TAILQ_FIRST(&claimer->leases); lease;
         lease = TAILQ_NEXT(lease, link)) {
        redis_add(&args, lease->job_id);
        redis_add(&args, lease->token);
        lease->beat_place = ++place;
    }
    redis_run(claimer->control, &lua_lease_heartbeat, &args, beaten_cb, claimer);
}

/* Returns whether the call was answered; otherwise it is made again after a pause. */
static bool call_returned(struct claimer *claimer, const redisReply *reply)
{
    claimer->calls--;
    if (reply)
        claimer_wake(claimer);
    else
        timer_start(claimer->step, RETRY_MS);
    return reply;
}

static void registered_cb(const redisReply *reply, const struct error *err, void *arg)
{
    struct claimer *claimer = arg;
    if (call_returned(claimer, reply)) {
        claimer->registered = true;
        claimer->reported = false;
        beat_now(claimer);
    } else if (!claimer->warned && redis_connected(claimer->control)) {
        claimer->warned = true;
        log_message(LOG_WARNING, "register_failed", "%s", err->text);
    }
}

static void send_registration(struct claimer *claimer)
{
    AUTO_BUFFER struct buffer description = {0};
    codec_encode(&worker_shape, claimer->worker, CODEC_WHOLE, &description);
    struct redis_args args = worker_args(claimer);
    redis_add_number(&args, claimer->worker->slots);
    redis_add(&args, claimer->profile);
    redis_add(&args, buffer_text(&claimer->offers));
    redis_add(&args, claimer->worker->runtime);
    redis_add_span(&args, buffer_span(&description));
    add_standing(&args, claimer);
    redis_add_number(&args, claimer->held);
    claimer->calls++;
    redis_run(claimer->control, &lua_lease_register, &args, registered_cb, claimer);
}

static void claimed_cb(const redisReply *reply, const struct error *err, void *arg)
{
    (void)err;
    struct claim *claim = arg;
    struct claimer *claimer = claim->claimer;
    claim->unsure = !call_returned(claimer, reply);
    claimer->share = 0;
    if (reply_says(reply, "pass")) {
        lease_open(claimer, claim->token, reply);
        hash_random_hex(claim->token, sizeof(claim->token));
        if (!claimer->beating && !claimer->beat_is_near)
            schedule_beat(claimer);
    } else if (reply_says(reply, "unknown")) {
        claimer->registered = false;
    } else if (reply_says(reply, "held")) {
        set_held(claimer, true);
    } else if (reply && !claimer->draining && !claimer->trouble) {
        bell_wait(claimer->bell);
    }
}

static void send_claim(struct claim *claim)
{
    struct redis_args args = worker_args(claim->claimer);
    redis_add(&args, claim->token);
    redis_add_number(&args, !claim->unsure);
    claim->claimer->calls++;
    gatherer_run(claim->claimer->claiming, &args, claimed_cb, claim);
}

/* Returns whether there were any. */
static bool repeat_unsure_claims(struct claimer *claimer)
{
    for (size_t i = 0; i < MAX_CLAIMS; i++) {
        if (claimer->claims[i].unsure)
            send_claim(&claimer->claims[i]);
    }
    return claimer->calls;
}

/* No more than its share of the backlog, so that a few jobs still spread over idle workers. */
static void claim_share(struct claimer *claimer)
{
    uint64_t free_slots = claimer->worker->slots - claimer->lease_count;
    uint64_t count = MIN(MAX(claimer->share, UINT64_C(1)), free_slots);
    for (size_t i = 0; i < count && i < MAX_CLAIMS; i++)
        send_claim(&claimer->claims[i]);
}

/* Signing off is tried once: a worker that Redis misses is forgotten when its time runs out. */
static void signed_off_cb(const redisReply *reply, const struct error *err, void *arg)
{
    (void)reply, (void)err;
    struct claimer *claimer = arg;
    claimer->calls--;
    claimer->signed_off = true;
    claimer_wake(claimer);
}

static bool a_pass_is_running(const struct claimer *claimer)
{
    for (struct lease *lease = TAILQ_FIRST(&claimer->leases); lease;
         lease = TAILQ_NEXT(lease, link)) {
        if (lease->ended == ENDED_NONE)
            return true;
    }
    return false;
}

/* Evidence that Redis has not taken for a whole lease is given up, so that the worker can stop. */
static void drain(struct claimer *claimer)
{
    bool given_up =
        clock_ms() - claimer->heard_ms > claimer->lease_ms && !redis_connected(claimer->control);
    if (claimer->signed_off) {
        claimer->drained = true;
        claimer->events->drained(claimer->arg);
    } else if (redis_connected(claimer->control) && repeat_unsure_claims(claimer)) {
        return;
    } else if (!claimer->lease_count || (given_up && !a_pass_is_running(claimer))) {
        struct redis_args args = worker_args(claimer);
        claimer->calls++;
        redis_run(claimer->control, &lua_lease_sign_off, &args, signed_off_cb, claimer);
    }
}

/* While the bell is awaited, a claim has found nothing and any new work rings it. */
static void step_cb(evutil_socket_t fd, short what, void *arg)
{
    (void)fd, (void)what;
    struct claimer *claimer = arg;
    if (claimer->calls || claimer->drained)
        return;
    if (claimer->draining) {
        drain(claimer);
    } else if (!claimer->registered) {
        send_registration(claimer);
    } else if (!claimer->announced) {
        claimer->announced = true;
        claimer_wake(claimer);
        claimer->events->registered(claimer->arg);
    } else if (!repeat_unsure_claims(claimer) && has_free_slot(claimer) && !claimer->trouble &&
               !claimer->held && !bell_is_waiting(claimer->bell)) {
        claim_share(claimer);
    }
}

static void rang_cb(void *arg)
{
    struct claimer *claimer = arg;
    if (claimer->draining || claimer->trouble || claimer->held)
        beat_now(claimer); /* It passes the token on. */
    claimer_wake(claimer);
}

int claimer_new(struct claimer **out, struct event_base *base, const struct config *config,
                const struct worker_view *worker, const struct claimer_events *events, void *arg,
                struct error *err)
{
    *out = NULL;
    struct claimer *claimer = memory_new(1, sizeof(*claimer));
    *claimer = (struct claimer){
        .base = base,
        .config = config,
        .worker = worker,
        .events = events,
        .arg = arg,
        .lease_ms = config_number(config, "queue.lease_ms"),
        .step = evtimer_new(base, step_cb, claimer),
        .beat = evtimer_new(base, beat_cb, claimer),
        .heard_ms = clock_ms(),
    };
    TAILQ_INIT(&claimer->leases);
    for (size_t i = 0; i < MAX_CLAIMS; i++) {
        claimer->claims[i].claimer = claimer;
        hash_random_hex(claimer->claims[i].token, TOKEN_SIZE);
    }
    fleet_add_offers(&claimer->offers, worker);
    /* A worker that reads fewer formats serves fewer lanes, so it must not share the bell. */
    AUTO_FREE char *able =
        memory_format("format/%d %s", JOB_RECORD_FORMAT, buffer_text(&claimer->offers));
    hash_hex(span_of(able), claimer->profile);

    AUTO_FREE char *bell_key = memory_format(REDIS_PREFIX "fleet:bell:%s", claimer->profile);
    int result = redis_new(&claimer->control, base, config, err);
    if (result == 0)
        result = redis_new(&claimer->data, base, config, err);
    if (result == 0)
        result = bell_new(&claimer->bell, base, config, bell_key, rang_cb, claimer, err);
    if (result < 0) {
        claimer_free(claimer);
        return result;
    }
    claimer->claiming = gatherer_new(base, claimer->control, &lua_lease_claim, redis_run);
    claimer->fetching = gatherer_new(base, claimer->data, &lua_lease_fetch, redis_run);
    claimer->posting = gatherer_new(base, claimer->data, &lua_lease_post, redis_run);
    claimer->ending = gatherer_new(base, claimer->data, &lua_lease_end, redis_run);
    claimer_wake(claimer);
    *out = claimer;
    return 0;
}

void claimer_set_trouble(struct claimer *claimer, const char *trouble)
{
    free(claimer->trouble);
    claimer->trouble = memory_string(trouble && !*trouble ? "unknown" : trouble);
    beat_now(claimer);
}

void claimer_drain(struct claimer *claimer)
{
    claimer->draining = true;
    beat_now(claimer);
    claimer_wake(claimer);
}

/* The callbacks of failed commands only start timers, which are freed after them. */
void claimer_free(struct claimer *claimer)
{
    if (!claimer)
        return;
    claimer->warned = true;
    struct gatherer *gatherers[] = {claimer->claiming, claimer->fetching, claimer->posting,
                                    claimer->ending};
    for (size_t i = 0; i < COUNT_OF(gatherers); i++)
        gatherer_close(gatherers[i]);
    redis_free(claimer->control);
    redis_free(claimer->data);
    for (size_t i = 0; i < COUNT_OF(gatherers); i++)
        gatherer_free(gatherers[i]);
    bell_free(claimer->bell);
    while (!TAILQ_EMPTY(&claimer->leases))
        lease_free(TAILQ_FIRST(&claimer->leases));
    event_free(claimer->step);
    event_free(claimer->beat);
    buffer_free(&claimer->offers);
    free(claimer->trouble);
    free(claimer);
}
