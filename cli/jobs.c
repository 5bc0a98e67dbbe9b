#include "cli/jobs.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/progress.h"
#include "core/clock.h"
#include "core/hash.h"
#include "core/text.h"

enum { MIN_DEFAULT_WINDOW = 8, MAX_WINDOW = 256, WAIT_S = 30, ID_SIZE = 65 };

const struct command_option jobs_options[] = {
    {.name = "window",
     .value = "N",
     .help = "Jobs under way at once (twice the cores, at least 8)"},
    {0},
};

struct flight {
    bool busy;
    size_t index;
    char id[ID_SIZE]; /* Empty until the service has taken the job. */
};

struct run {
    struct client *client;
    const struct jobs *jobs;
    const char *id;
    struct flight *flights;
    size_t window, next, busy;
    struct progress progress;
};

int jobs_read_options(struct jobs *jobs, const struct invocation *call, struct error *err)
{
    uint64_t window = jobs->window;
    if (command_number(call, "window", 1, MAX_WINDOW, &window, err) < 0)
        return -EINVAL;
    jobs->window = window;
    return 0;
}

static size_t default_window(void)
{
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    return MIN(MAX(cores > 0 ? 2 * (size_t)cores : 0, MIN_DEFAULT_WINDOW), MAX_WINDOW);
}

static void submit(struct run *run, struct flight *flight, const json_t *body)
{
    AUTO_BUFFER struct buffer identity = {0};
    buffer_format(&identity, "%s\n%zu\n", run->id, flight->index);
    json_add_to(&identity, body, JSON_COMPACT);
    char key[HASH_HEX_SIZE];
    hash_hex(buffer_span(&identity), key);

    /* A job can be cancelled only once its id is known, so that must not wait for its end. */
    char path[32];
    snprintf(path, sizeof(path), "/v1/jobs?wait=%d", run->jobs->cancel_on_interrupt ? 0 : WAIT_S);
    const struct client_request request = {
        .method = "POST", .path = path, .json = body, .idempotency_key = key};
    client_start(run->client, &request, flight);
}

static void fill_window(struct run *run)
{
    for (struct flight *flight = run->flights; flight < run->flights + run->window; flight++) {
        while (!flight->busy && run->next < run->jobs->count) {
            size_t index = run->next++;
            AUTO_JSON json_t *body = run->jobs->make(run->jobs->context, index);
            if (!body) {
                run->progress.skipped++;
                continue;
            }
            *flight = (struct flight){.busy = true, .index = index};
            run->busy++;
            submit(run, flight, body);
        }
    }
}

static void finish(struct run *run, struct flight *flight, json_t *result, const char *refusal)
{
    run->jobs->done(run->jobs->context, flight->index, result, refusal);
    flight->busy = false;
    run->busy--;
    run->progress.done++;
}

static int take_job(struct run *run, struct flight *flight, json_t *job, struct error *err)
{
    const char *id = json_text_at(job, "id");
    const char *state = json_text_at(job, "state");
    if (!id || !state || !*id || strlen(id) >= ID_SIZE || strpbrk(id, "/?#% \r\n"))
        return error_set(err, EIO, "the answer is not a job: is the URL that of a Stockade?");
    if (strcmp(state, "done") == 0) {
        finish(run, flight, job, NULL);
        return 0;
    }
    text_copy(flight->id, sizeof(flight->id), id);
    AUTO_FREE char *path = memory_format("/v1/jobs/%s?wait=%d", id, WAIT_S);
    client_start(run->client, &(struct client_request){.method = "GET", .path = path}, flight);
    return 0;
}

/* Whether the failure is about this job alone, so that the others still have a chance. */
static bool concerns_one_job(const struct flight *flight, int result, const struct error *err)
{
    static const char *const shared_fields[] = {"limits", "checker", "suite",
                                                "groups", "compare", "tier"};
    if (!flight)
        return false;
    if (flight->id[0])
        return result == -ENOENT;
    for (size_t i = 0; i < COUNT_OF(shared_fields); i++)
        if (text_starts_with(err->field, shared_fields[i]))
            return false;
    return result == -EINVAL || result == -EMSGSIZE;
}

static int step(struct run *run, struct error *err)
{
    void *flight = NULL;
    struct client_reply reply;
    int result = client_next(run->client, &flight, &reply, err);
    AUTO_JSON json_t *answer = reply.json;
    if (result == 0)
        return take_job(run, flight, answer, err);
    if (!concerns_one_job(flight, result, err))
        return result;
    finish(run, flight, NULL, err->text);
    return 0;
}

static void cancel_rest(struct run *run)
{
    for (const struct flight *each = run->flights; each < run->flights + run->window; each++) {
        if (!each->busy || !each->id[0])
            continue;
        AUTO_FREE char *path = memory_format("/v1/jobs/%s", each->id);
        struct error err;
        if (client_json(run->client, "DELETE", path, NULL, NULL, &err) == -EIO) {
            progress_note("cannot cancel job %s: %s", each->id, err.text);
            return;
        }
    }
}

int jobs_run(struct client *client, const struct jobs *jobs, struct error *err)
{
    char random_id[HASH_HEX_SIZE];
    hash_random_hex(random_id, sizeof(random_id));
    size_t window = jobs->window ? jobs->window : default_window();
    AUTO_FREE struct flight *flights = memory_new(window, sizeof(*flights));
    struct run run = {
        .client = client,
        .jobs = jobs,
        .id = jobs->run_id ? jobs->run_id : random_id,
        .flights = flights,
        .window = window,
        .progress = {.label = jobs->label, .total = jobs->count, .started_ms = clock_ms()},
    };
    client_catch_interrupts(client);
    int result = 0;
    for (fill_window(&run); run.busy; fill_window(&run)) {
        progress_draw(&run.progress);
        result = step(&run, err);
        if (result < 0)
            break;
    }
    if (jobs->label)
        progress_erase();
    client_abandon(client);
    if (result == -EINTR && jobs->cancel_on_interrupt)
        cancel_rest(&run);
    return result;
}

struct single {
    const json_t *body;
    json_t *result;
    struct error refusal;
};

static json_t *single_make_cb(void *context, size_t index)
{
    (void)index;
    const struct single *single = context;
    return json_deep_copy(single->body);
}

static void single_done_cb(void *context, size_t index, json_t *result, const char *refusal)
{
    (void)index;
    struct single *single = context;
    single->result = json_incref(result);
    if (refusal)
        error_set(&single->refusal, EINVAL, "%s", refusal);
}

int jobs_run_one(struct client *client, const json_t *body, json_t **result, struct error *err)
{
    struct single single = {.body = body};
    const struct jobs jobs = {.count = 1,
                              .window = 1,
                              .make = single_make_cb,
                              .done = single_done_cb,
                              .context = &single,
                              .cancel_on_interrupt = true};
    int outcome = jobs_run(client, &jobs, err);
    *result = single.result;
    if (outcome < 0 || single.result)
        return outcome;
    *err = single.refusal;
    return -EINVAL;
}
