/* The guest: process 1 of a sandbox. It stores files, runs one step at a time and clears up after
 * each. It decides nothing, and the worker trusts nothing that it says. */
#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/file.h"
#include "worker/guest/files.h"
#include "worker/guest/filter.h"
#include "worker/guest/machine.h"
#include "worker/guest/process.h"
#include "worker/guest/relay.h"

struct guest {
    struct channel channel;
    struct files files;
    struct process_defaults defaults;
    struct machine machine;
    bool in_machine;

    struct relay relay;
    pid_t pid; /* The step's process, or 0. */
    int gate;  /* Where that process waits, or -1. */
};

static void say_ready(struct guest *guest)
{
    channel_send(&guest->channel, &(struct frame){FRAME_READY, .protocol = FRAME_PROTOCOL,
                                                  .bytes = files_held_bytes(&guest->files)});
}

static void take_input(struct guest *guest, struct relay *relay)
{
    AUTO_ARENA struct arena arena = {0};
    for (struct frame frame; channel_next(&guest->channel, &arena, &frame); arena_free(&arena)) {
        errno = EPROTO;
        bool is_input = frame.type == FRAME_INPUT || frame.type == FRAME_CLOSE;
        must(is_input && stream_is_input(frame.stream) ? 0 : -1, "take this frame during a step");
        relay_input(relay, &frame);
    }
}

static void supervise(struct guest *guest, struct relay *relay, pid_t pid, struct frame *exit)
{
    enum { WORKER = STREAM_IDS, CHILDREN, WATCHED };
    for (;;) {
        take_input(guest, relay);
        channel_flush(&guest->channel);
        struct pollfd fds[WATCHED] = {
            [WORKER] = {STDIN_FILENO, POLLIN, 0},
            [CHILDREN] = {guest->defaults.signals, POLLIN, 0},
        };
        int timeout_ms = relay_watch(relay, fds);
        must(TEMP_FAILURE_RETRY(poll(fds, WATCHED, timeout_ms)), "wait");
        if (fds[CHILDREN].revents && process_reap(&guest->defaults, pid, exit))
            return;
        relay_serve(relay, fds);
        if (fds[WORKER].revents)
            channel_fill(&guest->channel);
    }
}

/* It closes gate, the process's end. */
static void start_process(struct guest *guest, const struct frame *run, int gate)
{
    bool compiles = run->role == STEP_COMPILE;
    uid_t user = compiles ? USER_COMPILER : USER_PROGRAM;
    if (compiles)
        files_before_compile(&guest->files);
    int ends[STANDBY_GATE_FD + 1] = {[STANDBY_GATE_FD] = gate};
    relay_open(&guest->relay, &guest->channel, run, user, ends);
    if (guest->in_machine)
        guest->defaults.door = machine_begin_step(&guest->machine, run->bytes);
    guest->pid = process_start(&guest->defaults, run, user, ends);
    file_close(&guest->defaults.door);
    for (size_t id = 0; id < COUNT_OF(ends); id++)
        file_close(&ends[id]);
}

static void end_processes(struct guest *guest)
{
    process_end_all();
    if (guest->in_machine)
        machine_end_step(&guest->machine);
}

static void clear_up(struct guest *guest, uint32_t role)
{
    guest->pid = 0;
    relay_close(&guest->relay);
    if (role == STEP_COMPILE)
        files_after_compile(&guest->files);
    else
        files_after_test(&guest->files);
    process_renew_namespaces(&guest->defaults);
}

/* It has run only the image's own code, so there is nothing else to clear up. */
static void dismiss_standby(struct guest *guest)
{
    if (!guest->pid)
        return;
    end_processes(guest);
    file_close(&guest->gate);
    relay_close(&guest->relay);
    guest->pid = 0;
}

static void start_standby(struct guest *guest, const struct frame *run)
{
    int pair[2];
    must(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair), "make a gate");
    guest->gate = pair[0];
    start_process(guest, run, pair[1]);
    char arrived = 0;
    if (read(guest->gate, &arrived, 1) != 1)
        dismiss_standby(guest);
}

static void run_process(struct guest *guest, const struct frame *run)
{
    if (!guest->pid)
        start_process(guest, run, -1);
    else if (guest->in_machine)
        machine_limit_step(&guest->machine, run->bytes);
    file_close(&guest->gate);
    guest->relay.interactive = run->interactive;

    struct frame exit = {.type = FRAME_EXIT};
    supervise(guest, &guest->relay, guest->pid, &exit);
    end_processes(guest);
    relay_drain(&guest->relay);
    files_collect(&guest->files, run->collect, &guest->channel);
    exit.bytes = run->name ? files_artifact_bytes(run->name) : 0;
    channel_send(&guest->channel, &exit);
    /* The worker stops the step's clocks now, and judges while the guest clears up. */
    channel_flush(&guest->channel);
    clear_up(guest, run->role);
}

static void run_probe(struct guest *guest, const struct frame *run)
{
    size_t bytes = run->file_mb * MIB;
    void *block = mmap(NULL, bytes, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    must(block == MAP_FAILED ? -1 : 0, "map memory");
    memset(block, 1, bytes);
    munmap(block, bytes);
    channel_send(&guest->channel, &(struct frame){.type = FRAME_EXIT});
}

/* Input that arrives here was meant for a step that has ended, and is dropped. */
static void obey(struct guest *guest, const struct frame *frame)
{
    if (frame->type == FRAME_PUT)
        files_put(&guest->files, frame);
    else if (frame->type == FRAME_RUN && frame->role == STEP_PROBE)
        run_probe(guest, frame);
    else if (frame->type == FRAME_RUN)
        run_process(guest, frame);
    else if (frame->type == FRAME_STANDBY)
        start_standby(guest, frame);
    else if (frame->type == FRAME_SYNC)
        dismiss_standby(guest);
    if (frame->type == FRAME_RUN || frame->type == FRAME_SYNC || frame->type == FRAME_STANDBY)
        say_ready(guest);
}

/* A static glibc looks for its own folder at start-up, and aborts where /proc/self/exe is no path,
 * as when gVisor starts a program from a descriptor. This is its answer for "unknown". */
const char *origin_unknown(void) __asm__("_dl_get_origin");
const char *origin_unknown(void)
{
    return (const char *)MAP_FAILED;
}

/* On a real kernel the words are the tier's name and the scratch folders' sizes. */
static void enter_tier(struct guest *guest, int argc, char **argv)
{
    guest->defaults.door = -1;
    guest->defaults.on_linux = argc == 2 + LINUX_SCRATCH_COUNT;
    if (!guest->defaults.on_linux)
        return;
    guest->in_machine = strcmp(argv[1], "microvm") == 0;
    if (guest->in_machine)
        machine_boot(&guest->machine, argv + 2);
    else
        linux_enter_container(argv + 2);
}

int main(int argc, char **argv)
{
    /* Anywhere else it would kill every process that it can, and empty /tmp. */
    if (getpid() != 1 || access("/stockade", F_OK) < 0) {
        fputs("stockade-guest runs only inside a sandbox. Use `stockade worker`.\n", stderr);
        return 2;
    }
    /* Mapping and unmapping are slow in gVisor, so freed memory is kept. */
    mallopt(M_MMAP_THRESHOLD, 4 * MIB);
    mallopt(M_TRIM_THRESHOLD, 4 * MIB);

    struct guest guest = {.gate = -1};
    enter_tier(&guest, argc, argv);
    files_open(&guest.files); /* This also takes the descriptors below STREAM_IDS. */
    process_prepare(&guest.defaults);
    filter_install();
    say_ready(&guest);
    for (;;) {
        AUTO_ARENA struct arena arena = {0};
        struct frame frame;
        while (!channel_next(&guest.channel, &arena, &frame)) {
            channel_flush(&guest.channel);
            channel_fill(&guest.channel);
        }
        obey(&guest, &frame);
    }
}
