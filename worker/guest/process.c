#include "worker/guest/process.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdalign.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/text.h"
#include "worker/guest/channel.h"
#include "worker/guest/linux.h"

/* gVisor maps a stack once, at this size at most, and takes "unlimited" for 8 MiB. */
enum { STACK_MB = 128, EXIT_CANNOT_START = 127 };

struct launch {
    const struct process_defaults *defaults;
    const struct frame *run;
    const int *fds;
    uid_t user;
    const char *path;
    char **command, **env;
    int setup_error; /* Written by the child, which shares this memory until it execs. */
};

static int set_limit(__rlimit_resource_t resource, uint64_t value)
{
    return setrlimit(resource, &(struct rlimit){value, value});
}

/* The bounding set goes for everyone, and with it the capability that was needed to drop it. */
static void drop_spare_capabilities(void)
{
    for (unsigned long capability = 0; prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) == 0;)
        capability++;
    must(errno == EINVAL ? 0 : -1, "empty the bounding set");
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
    must(syscall(SYS_capget, &header, sets), "read capabilities");
    sets[0].effective = sets[0].permitted &= ~CAP_TO_MASK(CAP_SETPCAP);
    sets[0].inheritable = sets[1].inheritable = 0;
    must(syscall(SYS_capset, &header, sets), "drop capabilities");
}

void process_prepare(struct process_defaults *defaults)
{
    umask(022);
    must(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0), "hide from programs");
    must(setgroups(0, NULL), "drop groups");
    must(set_limit(RLIMIT_CORE, 0), "turn core dumps off");
    must(set_limit(RLIMIT_STACK, STACK_MB * MIB), "set the stack's size");
    must(sched_getaffinity(0, sizeof(defaults->cpus), &defaults->cpus), "list the CPUs");
    drop_spare_capabilities();
    defaults->sockets = (int)must(open("/proc/net/unix", O_RDONLY | O_CLOEXEC), "list sockets");
    /* /proc/net goes on showing the first network namespace, so no step may use that one. */
    process_renew_namespaces(defaults);

    /* Signals are blocked rather than handled or ignored, so a child has only a mask to undo. */
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigset_t signals;
    sigfillset(&signals);
    must(sigprocmask(SIG_SETMASK, &signals, NULL), "block signals");
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    defaults->signals =
        (int)must(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "watch children");
}

static int confine(const struct launch *launch)
{
    const struct frame *run = launch->run;
    if (launch->defaults->door >= 0 && write(launch->defaults->door, "0", 1) < 0)
        return -1;
    for (int fd = 0; fd <= STANDBY_GATE_FD; fd++) {
        if (launch->fds[fd] >= 0 && dup2(launch->fds[fd], fd) < 0)
            return -1;
    }
    sigset_t none;
    sigemptyset(&none);
    /* gVisor lets any user set the guest's priority and CPUs, and a child would inherit them.
     * The ids are set by raw calls: the C library's would act on the guest's threads as well. */
    uid_t user = launch->user;
    bool failed = setsid() < 0 || chdir(run->role == STEP_COMPILE ? "/build" : "/work") < 0 ||
                  setpriority(PRIO_PROCESS, 0, 0) < 0 ||
                  sched_setaffinity(0, sizeof(cpu_set_t), &launch->defaults->cpus) < 0 ||
                  set_limit(RLIMIT_NPROC, run->processes) < 0 ||
                  set_limit(RLIMIT_NOFILE, run->open_files) < 0 ||
                  set_limit(RLIMIT_FSIZE, run->file_mb * MIB) < 0 ||
                  syscall(SYS_setresgid, user, user, user) < 0 ||
                  syscall(SYS_setresuid, user, user, user) < 0 ||
                  sigprocmask(SIG_SETMASK, &none, NULL) < 0;
    return failed ? -1 : 0;
}

static int child_main(void *arg)
{
    struct launch *launch = arg;
    if (confine(launch) < 0) {
        launch->setup_error = errno;
        _exit(EXIT_CANNOT_START);
    }
    execve(launch->path, launch->command, launch->env);
    const char *words[] = {"cannot start ", launch->command[0], ": ", strerrordesc_np(errno), "\n"};
    struct iovec parts[COUNT_OF(words)];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        parts[i] = (struct iovec){(void *)words[i], strlen(words[i])};
    (void)!writev(STDERR_FILENO, parts, COUNT_OF(parts));
    _exit(EXIT_CANNOT_START);
}

static char **with_null(struct texts texts, struct arena *arena)
{
    char **list = arena_new(arena, texts.count + 1, sizeof(*list));
    for (size_t i = 0; i < texts.count; i++)
        list[i] = (char *)texts.items[i];
    return list;
}

static const char *find_command(const char *name, struct texts env, struct arena *arena)
{
    for (size_t i = 0; i < env.count && !strchr(name, '/'); i++) {
        if (!text_starts_with(env.items[i], "PATH="))
            continue;
        char *rest = arena_string(arena, env.items[i] + strlen("PATH="));
        for (const char *folder; (folder = strsep(&rest, ":"));) {
            const char *path = arena_format(arena, "%s/%s", folder, name);
            if (access(path, X_OK) == 0)
                return path;
        }
    }
    return arena_format(arena, "%s%s", strchr(name, '/') ? "" : "/usr/bin/", name);
}

pid_t process_start(const struct process_defaults *defaults, const struct frame *run, uid_t user,
                    const int fds[STANDBY_GATE_FD + 1])
{
    errno = EINVAL;
    must(run->command.count ? 0 : -1, "run an empty command");
    AUTO_ARENA struct arena arena = {0};
    struct launch launch = {
        .defaults = defaults,
        .run = run,
        .fds = fds,
        .user = user,
        .path = find_command(run->command.items[0], run->env, &arena),
        .command = with_null(run->command, &arena),
        .env = with_null(run->env, &arena),
    };
    /* Sharing memory until the exec spares gVisor a whole address space. */
    alignas(max_align_t) char stack[16384];
    pid_t pid = clone(child_main, stack + sizeof(stack), CLONE_VM | CLONE_VFORK | SIGCHLD, &launch);
    must(pid, "start a process");
    errno = launch.setup_error;
    must(-launch.setup_error, "confine a process");
    return pid;
}

bool process_reap(const struct process_defaults *defaults, pid_t pid, struct frame *exit)
{
    struct signalfd_siginfo pending;
    (void)!read(defaults->signals, &pending, sizeof(pending));
    struct rusage usage;
    int status = 0;
    for (pid_t ended; (ended = wait4(-1, &status, WNOHANG | __WALL, &usage)) > 0;) {
        if (ended != pid)
            continue;
        exit->status = (uint16_t)status;
        exit->memory_kb = (uint64_t)usage.ru_maxrss;
        return true;
    }
    return false;
}

/* Every process descends from the guest, so having no child means that none is left. */
void process_end_all(void)
{
    for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG | __WALL)) >= 0;) {
        if (ended > 0)
            continue;
        kill(-1, SIGKILL);
        waitpid(-1, NULL, __WALL);
    }
}

/* A socket that was sent over itself outlives its process, since gVisor collects no such cycle, and
 * /proc/net/unix shows its name in every namespace. Nothing can remove it. */
static void refuse_leftover_sockets(const struct process_defaults *defaults)
{
    char table[512];
    long got = must(pread(defaults->sockets, table, sizeof(table) - 1, 0), "list sockets");
    table[got] = '\0';
    errno = EBUSY;
    must(strchr(table, '\n') == strrchr(table, '\n') ? 0 : -1, "remove a socket that a step left");
}

void process_renew_namespaces(const struct process_defaults *defaults)
{
    refuse_leftover_sockets(defaults);
    must(unshare(CLONE_NEWIPC | CLONE_NEWNET), "renew namespaces");
    if (defaults->on_linux)
        linux_raise_loopback();
}
