#include "scheduler/fleet.h"

#include "scheduler/queue_private.h"

extern const struct redis_script lua_queue_fleet;

enum { WORKER_FORMAT = 1 };

static const struct codec_field offer_fields[] = {
    {CODEC_FIELD(struct offer, language, CODEC_TEXT)},
    {CODEC_FIELD(struct offer, version, CODEC_TEXT)},
    {CODEC_FIELD(struct offer, image, CODEC_TEXT)},
    {CODEC_FIELD(struct offer, yaml, CODEC_BYTES)},
    {0},
};

static const struct codec_shape offer_shape = {"an offer", sizeof(struct offer), offer_fields, 0};

static const struct codec_field worker_fields[] = {
    {CODEC_FIELD(struct worker_view, tier, CODEC_TEXT)},
    {CODEC_FIELD(struct worker_view, tiers, CODEC_TEXTS)},
    {CODEC_FIELD(struct worker_view, runtime, CODEC_TEXT)},
    {CODEC_FIELD(struct worker_view, slots, CODEC_U32)},
    {CODEC_FIELD(struct worker_view, offers, CODEC_ARRAY), .shape = &offer_shape,
     .count_offset = offsetof(struct worker_view, offer_count)},
    {0},
};

const struct codec_shape worker_shape = {"a worker's description", sizeof(struct worker_view),
                                         worker_fields, WORKER_FORMAT};

void fleet_add_offers(struct buffer *out, const struct worker_view *worker)
{
    struct texts tiers = worker->tiers.count ? worker->tiers : (struct texts){&worker->tier, 1};
    for (size_t i = 0; i < tiers.count * worker->offer_count; i++) {
        const struct offer *offer = &worker->offers[i % worker->offer_count];
        const char *tier = tiers.items[i / worker->offer_count];
        buffer_format(out, "%s%s/%s %s/%s@%s", i ? " " : "", tier, offer->language, tier,
                      offer->language, offer->image ? offer->image : "unknown");
    }
    dataset_add_offers(out, worker->datasets);
}

struct fleet_call {
    queue_fleet_fn *done;
    void *arg;
};

static bool names_its_languages(const struct worker_view *worker)
{
    for (size_t i = 0; i < worker->offer_count; i++) {
        if (!worker->offers[i].language)
            return false;
    }
    return true;
}

/* A worker whose description cannot be read is still listed, with the reason as its trouble. */
static void read_worker(const redisReply *row, struct arena *arena, struct worker_view *worker)
{
    struct error err = {.text = "a worker's description is incomplete"};
    const char *trouble = redis_text(redis_at(row, 4));
    if (codec_decode(&worker_shape, redis_span(redis_at(row, 1)), arena, worker, &err) < 0 ||
        !worker->tier || !names_its_languages(worker)) {
        *worker = (struct worker_view){.tier = "", .runtime = ""};
        trouble = arena_string(arena, err.text);
    }
    worker->id = redis_text(redis_at(row, 0));
    worker->busy = (uint32_t)redis_number(redis_at(row, 2));
    worker->draining = redis_number(redis_at(row, 3));
    worker->trouble = *trouble ? trouble : NULL;
}

static void fleet_cb(const redisReply *reply, const struct error *err, void *arg)
{
    AUTO_FREE struct fleet_call *call = arg;
    if (!reply) {
        struct queue_outcome outcome = queue_failure(err);
        call->done(&outcome, NULL, call->arg);
        return;
    }
    AUTO_ARENA struct arena arena = {0};
    const redisReply *rows = redis_at(reply, 3);
    struct fleet_view fleet = {
        .workers = arena_new(&arena, redis_count(rows), sizeof(*fleet.workers)),
        .worker_count = redis_count(rows),
        .waiting = redis_number(redis_at(reply, 0)),
        .running = redis_number(redis_at(reply, 1)),
        .bytes = redis_number(redis_at(reply, 2)),
    };
    for (size_t i = 0; i < fleet.worker_count; i++)
        read_worker(redis_at(rows, i), &arena, &fleet.workers[i]);
    call->done(&(struct queue_outcome){QUEUE_OK, NULL, NULL, 0}, &fleet, call->arg);
}

void queue_fleet(struct queue *queue, queue_fleet_fn *done, void *arg)
{
    struct fleet_call *call = memory_new(1, sizeof(*call));
    *call = (struct fleet_call){done, arg};
    redis_run(queue->redis, &lua_queue_fleet, &(struct redis_args){0}, fleet_cb, call);
}
