#include "worker/sandbox_boot.h"

#include <assert.h>
#include <errno.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <inttypes.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/file.h"
#include "core/text.h"
#include "worker/dialogue.h"
#include "worker/meter.h"
#include "worker/standby.h"

enum {
    SAMPLE_MS = 20,
    SETTLE_RETRY_MS = 1,
    CHORES_TIMEOUT_MS = 120000, /* For the guest to store files or to clear up. */
    PUT_WINDOW_BYTES = 1024 * 1024,
    /* Files up to this size are not waited for. They fit in the slack of the step's limit. */
    UNSYNCED_MAX_BYTES = 256 * 1024,
    PUT_OVERHEAD_BYTES = 16 * 1024,
    READ_BYTES = 128 * 1024,
    LOG_KEPT_BYTES = 300,
};

/* Single use: nothing leads back from FAILED or RELEASED. */
enum state { BOOTING, IDLE, ASKED, RUNNING, FAILED, RELEASED };

struct input {
    struct evbuffer *queued;
    bool open, closing;
};

struct sandbox {
    enum state state;
    struct cell *cell;
    struct cell_pipes pipes;
    struct event *can_read, *can_write, *can_log, *work, *timer;
    struct buffer received, log;
    struct evbuffer *to_send;
    struct dialogue dialogue;
    struct meter meter;
    uint64_t file_bytes, unsynced_bytes;
    size_t job_files;

    struct buffer standby; /* The frame that started a waiting process, or empty. */
    const struct image *image;

    struct arena step_arena;
    struct frame run;
    struct step_limits limits;
    struct input inputs[STREAM_IDS];
    bool paused, room_grew, in_callback;

    sandbox_news_fn *news;
    const struct sandbox_events *events;
    void *arg;
};

static bool is_over(const struct sandbox *sandbox)
{
    return sandbox->state == FAILED || sandbox->state == RELEASED;
}

static void start_timer(struct sandbox *sandbox, uint64_t ms)
{
    struct timeval delay = clock_timeval(ms);
    evtimer_add(sandbox->timer, &delay);
}

static void schedule_work(struct sandbox *sandbox)
{
    event_active(sandbox->work, 0, 0);
}

static void sandbox_free(struct sandbox *sandbox)
{
    struct event *events[] = {sandbox->can_read, sandbox->can_write, sandbox->can_log,
                              sandbox->work, sandbox->timer};
    for (size_t i = 0; i < COUNT_OF(events); i++)
        event_free(events[i]);
    file_close(&sandbox->pipes.to);
    file_close(&sandbox->pipes.from);
    file_close(&sandbox->pipes.log);
    evbuffer_free(sandbox->to_send);
    evbuffer_free(sandbox->inputs[STREAM_STDIN].queued);
    evbuffer_free(sandbox->inputs[STREAM_REQUEST].queued);
    buffer_free(&sandbox->received);
    buffer_free(&sandbox->log);
    buffer_free(&sandbox->standby);
    arena_free(&sandbox->step_arena);
    free(sandbox);
}

/* Keeps the start of what the runtime says while it boots. Later words may quote a job. */
static void read_log(struct sandbox *sandbox)
{
    uint8_t chunk[4096];
    ssize_t got = read(sandbox->pipes.log, chunk, sizeof(chunk));
    if (got == 0)
        event_del(sandbox->can_log);
    if (got > 0 && sandbox->state == BOOTING)
        buffer_add(&sandbox->log, chunk, MIN((size_t)got, LOG_KEPT_BYTES - sandbox->log.len));
}

static void fail(struct sandbox *sandbox, const char *why)
{
    if (is_over(sandbox))
        return;
    bool out_of_memory = sandbox->state == RUNNING && meter_out_of_memory(&sandbox->meter);
    AUTO_BUFFER struct buffer text = {0};
    buffer_add_text(&text, out_of_memory ? "the memory limit was passed" : why);
    if (sandbox->state == BOOTING) {
        read_log(sandbox);
        buffer_add_text(&text, sandbox->log.len ? ": " : "");
        text_add_printable(&text, buffer_span(&sandbox->log), LOG_KEPT_BYTES);
    }
    sandbox->state = FAILED;
    meter_stop(&sandbox->meter);
    cell_kill(sandbox->cell);
    event_del(sandbox->can_read);
    event_del(sandbox->can_write);
    event_del(sandbox->timer);
    if (sandbox->events)
        sandbox->events->failed(out_of_memory ? SANDBOX_OUT_OF_MEMORY : SANDBOX_BROKEN,
                                buffer_text(&text), sandbox->arg);
    else
        sandbox->news(buffer_text(&text), sandbox->arg);
}

static void send_frame(struct sandbox *sandbox, const struct frame *frame)
{
    AUTO_BUFFER struct buffer bytes = {0};
    frame_encode(frame, &bytes);
    evbuffer_add(sandbox->to_send, bytes.data, bytes.len);
    dialogue_sent(&sandbox->dialogue, frame);
}

static void on_ready(struct sandbox *sandbox, const struct frame *frame)
{
    sandbox->file_bytes = frame->bytes;
    if (sandbox->dialogue.readies_due == 0)
        event_del(sandbox->timer);
    if (sandbox->state == BOOTING) {
        if (sandbox->standby.len)
            meter_end_early(&sandbox->meter, sandbox->image->language.run.overhead_ms);
        sandbox->state = IDLE;
        sandbox->news(NULL, sandbox->arg);
    }
}

static void on_exit_frame(struct sandbox *sandbox, const struct frame *frame)
{
    /* The kernel may have killed one thread, and gVisor may have made an ordinary exit of that. */
    if (meter_out_of_memory(&sandbox->meter)) {
        fail(sandbox, "");
        return;
    }
    meter_stop(&sandbox->meter);
    sandbox->state = IDLE;
    struct error err;
    if (meter_lift_limit(&sandbox->meter, &err) < 0) {
        fail(sandbox, err.text);
        return;
    }
    for (uint32_t id = 0; id < STREAM_IDS; id++) {
        struct input *input = &sandbox->inputs[id];
        if (input->queued)
            evbuffer_drain(input->queued, evbuffer_get_length(input->queued));
        input->open = input->closing = false;
    }
    start_timer(sandbox, CHORES_TIMEOUT_MS);
    int status = (int)frame->status;
    struct sandbox_exit exit = {
        .usage = sandbox->meter.usage,
        .exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
        .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
        .memory_kb = frame->memory_kb,
        .artifact_bytes = frame->bytes,
    };
    sandbox->events->exited(&exit, sandbox->arg);
}

static void on_frame(struct sandbox *sandbox, const struct frame *frame)
{
    if (frame->type == FRAME_READY)
        on_ready(sandbox, frame);
    else if (frame->type == FRAME_OUTPUT)
        sandbox->events->output((enum stream_id)frame->stream, frame->data, sandbox->arg);
    else if (frame->type == FRAME_CLOSE && sandbox->events->closed)
        sandbox->events->closed(sandbox->arg);
    else if (frame->type == FRAME_FILE && sandbox->events->collected)
        sandbox->events->collected(frame->index, frame->data, sandbox->arg);
    else if (frame->type == FRAME_EXIT)
        on_exit_frame(sandbox, frame);
}

static bool is_listening(const struct sandbox *sandbox)
{
    return !is_over(sandbox) && !(sandbox->paused && sandbox->state == RUNNING);
}

static void deliver_frames(struct sandbox *sandbox)
{
    struct span rest = buffer_span(&sandbox->received);
    while (is_listening(sandbox)) {
        AUTO_ARENA struct arena arena = {0};
        struct frame frame;
        struct error err;
        int result = frame_next(&rest, FRAME_MAX_GUEST_BYTES, &arena, &frame, &err);
        if (result == -EAGAIN)
            break;
        if (result < 0 || dialogue_heard(&sandbox->dialogue, &frame, &err) < 0)
            fail(sandbox, err.text);
        else
            on_frame(sandbox, &frame);
    }
    buffer_consume(&sandbox->received, sandbox->received.len - rest.len);
}

static void receive(struct sandbox *sandbox)
{
    if (!is_listening(sandbox))
        return;
    uint8_t chunk[READ_BYTES];
    ssize_t got = read(sandbox->pipes.from, chunk, sizeof(chunk));
    if (got > 0)
        buffer_add(&sandbox->received, chunk, (size_t)got);
    else if (got == 0 || (errno != EAGAIN && errno != EINTR))
        fail(sandbox, "the sandbox died");
}

static void start_step(struct sandbox *sandbox)
{
    struct error err;
    int result = meter_start(&sandbox->meter, &sandbox->limits, sandbox->file_bytes, &err);
    if (result == -EAGAIN) {
        start_timer(sandbox, SETTLE_RETRY_MS);
    } else if (result < 0) {
        fail(sandbox, err.text);
    } else {
        sandbox->state = RUNNING;
        send_frame(sandbox, &sandbox->run);
        start_timer(sandbox, SAMPLE_MS);
        if (sandbox->events->started)
            sandbox->events->started(sandbox->arg);
    }
}

static void send_input(struct sandbox *sandbox, uint32_t id)
{
    struct input *input = &sandbox->inputs[id];
    for (;;) {
        size_t credit = FRAME_WINDOW_BYTES - sandbox->dialogue.unread[id];
        size_t len = MIN(MIN(evbuffer_get_length(input->queued), credit), FRAME_CHUNK_BYTES);
        /* A guest that gave credit without reading could otherwise make this side hold it all. */
        if (len == 0 || evbuffer_get_length(sandbox->to_send) > 2 * FRAME_WINDOW_BYTES)
            break;
        struct span data = {evbuffer_pullup(input->queued, (ssize_t)len), len};
        send_frame(sandbox, &(struct frame){FRAME_INPUT, .stream = id, .data = data});
        evbuffer_drain(input->queued, len);
        sandbox->room_grew = true;
    }
    if (input->closing && evbuffer_get_length(input->queued) == 0) {
        send_frame(sandbox, &(struct frame){FRAME_CLOSE, .stream = id});
        input->closing = false;
    }
}

static void transmit(struct sandbox *sandbox)
{
    if (is_over(sandbox) || evbuffer_get_length(sandbox->to_send) == 0)
        return;
    if (evbuffer_write(sandbox->to_send, sandbox->pipes.to) >= 0) {
        sandbox->room_grew = true;
        if (sandbox->state == IDLE && sandbox->dialogue.readies_due == 0)
            event_del(sandbox->timer);
    } else if (errno != EAGAIN && errno != EINTR) {
        fail(sandbox, "the sandbox died");
        return;
    }
    if (evbuffer_get_length(sandbox->to_send) == 0)
        return;
    event_add(sandbox->can_write, NULL);
    if (!evtimer_pending(sandbox->timer, NULL))
        start_timer(sandbox, CHORES_TIMEOUT_MS);
}

/* Does all that can be done now. Every event ends here, and only here is a sandbox freed that its
 * user released from within a callback. */
static void advance(struct sandbox *sandbox)
{
    deliver_frames(sandbox);
    if (sandbox->state == ASKED && sandbox->dialogue.readies_due == 0)
        start_step(sandbox);
    if (sandbox->state == RUNNING) {
        send_input(sandbox, STREAM_STDIN);
        send_input(sandbox, STREAM_REQUEST);
    }
    transmit(sandbox);
    if (!is_over(sandbox) && sandbox->room_grew && sandbox->events && sandbox->events->writable)
        sandbox->events->writable(sandbox->arg);
    sandbox->room_grew = sandbox->in_callback = false;
    if (sandbox->state == RELEASED)
        sandbox_free(sandbox);
    else if (is_listening(sandbox))
        event_add(sandbox->can_read, NULL);
    else
        event_del(sandbox->can_read);
}

static void on_timer(struct sandbox *sandbox)
{
    if (sandbox->state == BOOTING) {
        fail(sandbox, "the sandbox did not boot in time");
    } else if (sandbox->state != RUNNING) {
        if (sandbox->state == IDLE || sandbox->dialogue.readies_due)
            fail(sandbox, "the guest did not answer between steps");
    } else if (meter_out_of_memory(&sandbox->meter)) {
        /* The kernel may have killed one thread and left the rest hanging. */
        fail(sandbox, "");
    } else {
        meter_sample(&sandbox->meter);
        start_timer(sandbox, SAMPLE_MS);
    }
}

static void event_cb(evutil_socket_t fd, short what, void *arg)
{
    struct sandbox *sandbox = arg;
    sandbox->in_callback = true;
    if (what & EV_TIMEOUT)
        on_timer(sandbox);
    else if (fd == sandbox->pipes.log)
        read_log(sandbox);
    else if (what & EV_READ)
        receive(sandbox);
    advance(sandbox);
}

static void died_cb(void *arg)
{
    struct sandbox *sandbox = arg;
    sandbox->in_callback = true;
    receive(sandbox); /* Its last words may say why. */
    deliver_frames(sandbox);
    fail(sandbox, "the sandbox died");
    advance(sandbox);
}

static void watch_pipes(struct sandbox *sandbox, struct event_base *base)
{
    struct cell_pipes pipes = sandbox->pipes;
    sandbox->can_read = event_new(base, pipes.from, EV_READ | EV_PERSIST, event_cb, sandbox);
    sandbox->can_log = event_new(base, pipes.log, EV_READ | EV_PERSIST, event_cb, sandbox);
    sandbox->can_write = event_new(base, pipes.to, EV_WRITE, event_cb, sandbox);
    sandbox->work = event_new(base, -1, 0, event_cb, sandbox);
    sandbox->timer = evtimer_new(base, event_cb, sandbox);
    event_add(sandbox->can_read, NULL);
    event_add(sandbox->can_log, NULL);
}

int sandbox_new(struct sandbox **out, const struct launcher *launcher, bool urgent,
                sandbox_news_fn *news, void *arg, struct error *err)
{
    *out = NULL;
    struct sandbox *sandbox = memory_new(1, sizeof(*sandbox));
    AUTO_ARENA struct arena arena = {0};
    const char *name = arena_format(&arena, "sandbox-%" PRIu64, ++launcher->cells->made);
    struct cell_plan plan = {
        .name = name,
        .command = launcher->plan.boot.tier->command(&launcher->plan, name, &arena),
        .guest = arena_format(&arena, "%s/guest", launcher->plan.guest_folder),
        .tasks = launcher->plan.boot.host_tasks,
        .memory_bytes = METER_IDLE_BYTES,
        .datasets = launcher->plan.boot.datasets,
        .urgent = urgent,
        .died = died_cb,
        .arg = sandbox,
    };
    int result = cell_new(&sandbox->cell, launcher->cells, &plan, &sandbox->pipes, err);
    if (result < 0) {
        free(sandbox);
        return result;
    }
    sandbox->news = news;
    sandbox->arg = arg;
    sandbox->dialogue.readies_due = 1;
    sandbox->meter.group = cell_cgroup(sandbox->cell);
    sandbox->meter.margin_mb = launcher->plan.boot.tier->margin_mb;
    sandbox->to_send = evbuffer_new();
    sandbox->inputs[STREAM_STDIN].queued = evbuffer_new();
    sandbox->inputs[STREAM_REQUEST].queued = evbuffer_new();
    watch_pipes(sandbox, launcher->cells->base);
    start_timer(sandbox, launcher->timeout_ms);
    *out = sandbox;
    return 0;
}

void sandbox_stand_by(struct sandbox *sandbox, const struct launcher *launcher, struct span frame)
{
    assert(sandbox->state == IDLE);
    sandbox->state = BOOTING;
    sandbox->image = launcher->plan.boot.image;
    buffer_add_span(&sandbox->standby, frame);
    meter_begin_early(&sandbox->meter);
    evbuffer_add(sandbox->to_send, frame.data, frame.len);
    sandbox->dialogue.readies_due++;
    start_timer(sandbox, launcher->timeout_ms);
    schedule_work(sandbox);
}

struct cell *sandbox_cell(const struct sandbox *sandbox)
{
    return sandbox->cell;
}

void sandbox_watch(struct sandbox *sandbox, const struct sandbox_events *events, void *arg)
{
    sandbox->events = events;
    sandbox->arg = arg;
}

static void put(struct sandbox *sandbox, const struct frame *frame)
{
    if (is_over(sandbox))
        return;
    assert(sandbox->state == IDLE);
    send_frame(sandbox, frame);
    sandbox->unsynced_bytes += frame->data.len + PUT_OVERHEAD_BYTES;
    schedule_work(sandbox);
}

void sandbox_put(struct sandbox *sandbox, enum file_place place, const char *name,
                 struct span bytes)
{
    sandbox->job_files += place == PLACE_JOB;
    do {
        struct span chunk = span_slice(bytes, 0, FRAME_CHUNK_BYTES);
        put(sandbox, &(struct frame){FRAME_PUT, .place = place, .name = name, .data = chunk});
        bytes = span_slice(bytes, chunk.len, SIZE_MAX);
    } while (bytes.len);
}

void sandbox_put_folder(struct sandbox *sandbox, enum file_place place, const char *name)
{
    put(sandbox, &(struct frame){FRAME_PUT, .place = place, .name = name, .folder = true});
}

static size_t room_in(const struct evbuffer *queue, size_t window)
{
    return window - MIN(evbuffer_get_length(queue), window);
}

size_t sandbox_put_room(const struct sandbox *sandbox)
{
    return is_over(sandbox) ? 0 : room_in(sandbox->to_send, PUT_WINDOW_BYTES);
}

static struct texts copy_texts(struct texts texts, struct arena *arena)
{
    const char **items = arena_new(arena, texts.count, sizeof(*items));
    for (size_t i = 0; i < texts.count; i++)
        items[i] = arena_string(arena, texts.items[i]);
    return (struct texts){items, texts.count};
}

/* The process started in an empty folder. It would have missed any file beside the entry that an
 * interpreter looks for as it starts, such as package.json or sitecustomize.py. */
static bool standby_fits(const struct sandbox *sandbox, const struct step *step)
{
    AUTO_BUFFER struct buffer wanted = {0};
    standby_encode(step, sandbox->image->standby, &wanted);
    uint64_t allowed_bytes = ((uint64_t)step->limits.memory_mb + step->limits.overhead_mb) * MIB;
    return span_equal(buffer_span(&wanted), buffer_span(&sandbox->standby)) &&
           sandbox->job_files == 1 && sandbox->meter.early_bytes < allowed_bytes;
}

void sandbox_run(struct sandbox *sandbox, const struct step *step)
{
    if (is_over(sandbox))
        return;
    assert(sandbox->state == IDLE && step->collect.count <= FRAME_MAX_COLLECTED);
    struct arena *arena = &sandbox->step_arena;
    arena_free(arena);
    sandbox->run = (struct frame){
        .type = FRAME_RUN,
        .role = step->role,
        .command = copy_texts(step->command, arena),
        .env = copy_texts(step->env, arena),
        .collect = copy_texts(step->collect, arena),
        .name = arena_string(arena, step->artifact),
        .harness = step->harness,
        .interactive = step->interactive,
        .processes = step->limits.processes,
        .open_files = step->limits.open_files,
        .file_mb = step->limits.file_mb,
        .bytes = meter_limit_bytes(0, &step->limits),
    };
    sandbox->limits = step->limits;
    sandbox->meter.usage = (struct sandbox_usage){0};
    sandbox->inputs[STREAM_STDIN].open = true;
    sandbox->inputs[STREAM_REQUEST].open = step->harness;
    sandbox->state = ASKED;
    if (sandbox->unsynced_bytes > UNSYNCED_MAX_BYTES ||
        (sandbox->standby.len && !standby_fits(sandbox, step))) {
        sandbox->meter.early_bytes = sandbox->meter.early_cpu_us = 0;
        send_frame(sandbox, &(struct frame){.type = FRAME_SYNC});
        start_timer(sandbox, CHORES_TIMEOUT_MS);
    }
    sandbox->unsynced_bytes = 0;
    buffer_free(&sandbox->standby);
    schedule_work(sandbox);
}

static bool takes_input(const struct sandbox *sandbox, enum stream_id stream)
{
    return !is_over(sandbox) && sandbox->inputs[stream].open;
}

void sandbox_write(struct sandbox *sandbox, enum stream_id stream, struct span bytes)
{
    if (!takes_input(sandbox, stream) || bytes.len == 0)
        return;
    evbuffer_add(sandbox->inputs[stream].queued, bytes.data, bytes.len);
    schedule_work(sandbox);
}

size_t sandbox_room(const struct sandbox *sandbox, enum stream_id stream)
{
    if (!takes_input(sandbox, stream))
        return 0;
    return room_in(sandbox->inputs[stream].queued, FRAME_WINDOW_BYTES);
}

void sandbox_close(struct sandbox *sandbox, enum stream_id stream)
{
    if (!takes_input(sandbox, stream))
        return;
    sandbox->inputs[stream].open = false;
    sandbox->inputs[stream].closing = true;
    schedule_work(sandbox);
}

void sandbox_pause(struct sandbox *sandbox, bool paused)
{
    if (sandbox->paused != paused)
        schedule_work(sandbox);
    sandbox->paused = paused;
}

struct sandbox_usage sandbox_usage(struct sandbox *sandbox)
{
    return meter_usage(&sandbox->meter);
}

bool sandbox_out_of_memory(struct sandbox *sandbox)
{
    return meter_out_of_memory(&sandbox->meter);
}

uint64_t sandbox_starved_us(struct sandbox *sandbox)
{
    return meter_starved_us(&sandbox->meter);
}

void sandbox_release(struct sandbox *sandbox)
{
    if (!sandbox)
        return;
    cell_discard(sandbox->cell);
    sandbox->state = RELEASED;
    if (!sandbox->in_callback)
        sandbox_free(sandbox);
}
