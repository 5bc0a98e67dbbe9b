#include "worker/cell.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/file.h"
#include "worker/tier.h"

enum {
    LOW_WEIGHT = 5,
    LOW_WEIGHT_MS = 3000, /* After that, busy slots may not starve a boot or a teardown further. */
    REMOVE_RETRY_MS = 100,
    PIPE_BYTES = 256 * 1024,
    STDIO_COUNT = 3,
};

struct cell {
    LIST_ENTRY(cell) link;
    struct cgroup group;
    pid_t pid; /* 0 once it is reaped. */
    int pidfd;
    struct event *ended, *timer;
    bool hurried, killed, discarded;
    void (*died)(void *arg);
    void *arg;
};

static void cell_free(struct cell *cell)
{
    LIST_REMOVE(cell, link);
    if (cell->ended)
        event_free(cell->ended);
    event_free(cell->timer);
    file_close(&cell->pidfd);
    cgroup_free(&cell->group);
    free(cell);
}

static void start_timer(struct cell *cell, uint64_t ms)
{
    struct timeval delay = clock_timeval(ms);
    evtimer_add(cell->timer, &delay);
}

static void set_weight(struct cell *cell, bool hurried)
{
    struct error err; /* A weight only orders work, so a failure changes no result. */
    cgroup_set_weight(&cell->group, hurried ? CGROUP_NORMAL_WEIGHT : LOW_WEIGHT, &err);
    cell->hurried = hurried;
    if (!hurried)
        start_timer(cell, LOW_WEIGHT_MS);
}

void cell_hurry(struct cell *cell)
{
    if (!cell->hurried)
        set_weight(cell, true);
}

static void timer_cb(evutil_socket_t fd, short what, void *arg)
{
    (void)fd, (void)what;
    struct cell *cell = arg;
    if (cell->pid || !cell->discarded)
        cell_hurry(cell);
    else if (cgroup_remove(&cell->group) == -EBUSY)
        start_timer(cell, REMOVE_RETRY_MS);
    else
        cell_free(cell);
}

static void reap(struct cell *cell)
{
    if (cell->pid)
        TEMP_FAILURE_RETRY(waitpid(cell->pid, NULL, 0));
    cell->pid = 0;
}

/* The first process of a pid namespace ends last, so the whole tree is gone by now. */
static void ended_cb(evutil_socket_t fd, short what, void *arg)
{
    (void)fd, (void)what;
    struct cell *cell = arg;
    reap(cell);
    if (cell->discarded)
        start_timer(cell, 0);
    else
        cell->died(cell->arg);
}

static void child_check(long result, const char *what)
{
    if (result >= 0)
        return;
    const char *words[] = {"cannot ", what, ": ", strerrordesc_np(errno)};
    struct iovec parts[COUNT_OF(words)];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        parts[i] = (struct iovec){(void *)words[i], strlen(words[i])};
    (void)!writev(STDERR_FILENO, parts, COUNT_OF(parts));
    _exit(1);
}

/* gVisor's own "ro" and "nodev" are not enough: it empties a file that is opened with O_TRUNC
 * before it refuses the write, and it opens the host's devices. */
static void child_protect(struct datasets sets)
{
    unsigned long flags = MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NODEV | MS_NOSUID;
    for (size_t i = 0; i < sets.count; i++) {
        const char *folder = sets.items[i].folder;
        child_check(mount(folder, folder, NULL, MS_BIND, NULL), "mount a data set");
        child_check(mount(NULL, folder, NULL, flags, NULL), "make a data set read-only");
    }
}

/* The worker may have threads, so this allocates nothing and takes no lock. */
static _Noreturn void child_main(const struct cell_plan *plan, const int stdio[STDIO_COUNT],
                                 const int doors[CGROUP_CONTROLLERS])
{
    prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (int fd = 0; fd < STDIO_COUNT; fd++)
        child_check(dup2(stdio[fd], fd), "set up pipes");
    child_check(setsid(), "leave the terminal");
    for (size_t i = 0; i < CGROUP_CONTROLLERS; i++) {
        if (doors[i] >= 0)
            child_check(write(doors[i], "0", 1), "join a cgroup");
    }
    closefrom(STDIO_COUNT);
    child_check(open(plan->guest, O_RDONLY), "open the guest");

    unsigned long plain = MS_NOSUID | MS_NODEV | MS_NOEXEC;
    child_check(chdir("/"), "change folder");
    child_check(mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL), "keep mounts from the host");
    child_protect(plan->datasets);
    child_check(mount("proc", "/proc", "proc", plain, NULL), "mount /proc");
    child_check(mount("tmpfs", TIER_STATE_FOLDER, "tmpfs", plain, "size=1m,mode=711"),
                "mount a folder for the sandbox's state");
    /* If the whole host runs out of memory, a sandbox should go before a daemon does. */
    int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    (void)!write(score, "500", 3);

    /* The runtime's launcher only boots and waits, so collecting its garbage would be waste.
     * gVisor's kernel does not inherit this. */
    execve(plan->command[0], plan->command,
           (char *[]){"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "GOGC=off", NULL});
    child_check(-1, "start the sandbox's runtime");
    _exit(1);
}

static int fork_into_namespaces(struct cell *cell, const struct cell_plan *plan,
                                const int stdio[STDIO_COUNT], const int doors[CGROUP_CONTROLLERS])
{
    /* No handler of the worker's may run in the child. */
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    long pid = syscall(SYS_clone, CLONE_NEWPID | CLONE_NEWNS | CLONE_PIDFD | SIGCHLD, NULL,
                       &cell->pidfd, NULL, NULL);
    if (pid == 0)
        child_main(plan, stdio, doors);
    int result = pid < 0 ? -errno : 0;
    sigprocmask(SIG_SETMASK, &before, NULL);
    cell->pid = (pid_t)MAX(pid, 0);
    return result;
}

static int make_pipes(int own[STDIO_COUNT], int childs[STDIO_COUNT], struct error *err)
{
    for (int fd = 0; fd < STDIO_COUNT; fd++) {
        int pair[2];
        if (pipe2(pair, O_CLOEXEC) < 0)
            return error_system(err, errno, "cannot make a pipe");
        own[fd] = pair[fd == STDIN_FILENO];
        childs[fd] = pair[fd != STDIN_FILENO];
        fcntl(own[fd], F_SETFL, O_NONBLOCK);
        if (fd != STDERR_FILENO)
            fcntl(own[fd], F_SETPIPE_SZ, PIPE_BYTES);
    }
    return 0;
}

static int start(struct cell *cell, const struct cell_plan *plan, struct cell_pipes *pipes,
                 struct error *err)
{
    int own[STDIO_COUNT] = {-1, -1, -1}, childs[STDIO_COUNT] = {-1, -1, -1};
    int doors[CGROUP_CONTROLLERS] = {-1, -1, -1, -1, -1};
    int result = cgroup_open_doors(&cell->group, doors, err);
    if (result == 0)
        result = make_pipes(own, childs, err);
    if (result == 0 && (result = fork_into_namespaces(cell, plan, childs, doors)) < 0)
        error_system(err, -result, "cannot start a process in new namespaces");
    for (size_t i = 0; i < CGROUP_CONTROLLERS; i++)
        file_close(&doors[i]);
    for (size_t fd = 0; fd < STDIO_COUNT; fd++) {
        file_close(&childs[fd]);
        if (result < 0)
            file_close(&own[fd]);
    }
    *pipes = (struct cell_pipes){own[STDIN_FILENO], own[STDOUT_FILENO], own[STDERR_FILENO]};
    return result;
}

int cell_new(struct cell **out, struct cells *cells, const struct cell_plan *plan,
             struct cell_pipes *pipes, struct error *err)
{
    *out = NULL;
    struct cell *cell = memory_new(1, sizeof(*cell));
    *cell = (struct cell){.group = cgroup_child(cells->parent, plan->name),
                          .pidfd = -1,
                          .timer = evtimer_new(cells->base, timer_cb, cell),
                          .died = plan->died,
                          .arg = plan->arg};
    LIST_INSERT_HEAD(&cells->all, cell, link);
    int result = cgroup_create(&cell->group, err);
    if (result == 0)
        result = cgroup_confine(&cell->group, plan->tasks, cells->cpu_percent, err);
    if (result == 0)
        result = cgroup_set_memory(&cell->group, plan->memory_bytes, err);
    if (result == 0) {
        set_weight(cell, plan->urgent);
        result = start(cell, plan, pipes, err);
    }
    if (result < 0) {
        cgroup_remove(&cell->group);
        cell_free(cell);
        return result;
    }
    cell->ended = event_new(cells->base, cell->pidfd, EV_READ, ended_cb, cell);
    event_add(cell->ended, NULL);
    *out = cell;
    return 0;
}

const struct cgroup *cell_cgroup(const struct cell *cell)
{
    return &cell->group;
}

int cell_freeze(struct cell *cell, bool frozen, struct error *err)
{
    return cgroup_freeze(&cell->group, frozen, err);
}

void cell_kill(struct cell *cell)
{
    if (cell->killed || !cell->pid)
        return;
    cell->killed = true;
    kill(cell->pid, SIGKILL); /* It may not have joined its cgroup yet. */
    cgroup_kill(&cell->group);
    set_weight(cell, false);
}

void cell_discard(struct cell *cell)
{
    if (!cell)
        return;
    cell->discarded = true;
    cell_kill(cell);
    if (!cell->pid)
        start_timer(cell, 0);
}

void cells_finish(struct cells *cells)
{
    for (struct cell *cell = LIST_FIRST(&cells->all); cell; cell = LIST_NEXT(cell, link)) {
        cell_kill(cell);
        cell_hurry(cell);
    }
    for (struct cell *cell = LIST_FIRST(&cells->all), *next; cell; cell = next) {
        next = LIST_NEXT(cell, link);
        reap(cell);
        cgroup_remove(&cell->group);
        cell_free(cell);
    }
}
