#include "worker/guest/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "core/file.h"
#include "worker/guest/channel.h"

enum { PLAIN = MS_NOSUID | MS_NODEV | MS_NOEXEC, OPEN_FILES = 4096, DEVICE_POLL_US = 2000 };

/* Their names sort in the order that they need. One that fails shows as a missing device. */
static void load_modules(void)
{
    glob_t found;
    if (glob("/stockade/*.ko", 0, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        AUTO_FD int fd = open(found.gl_pathv[i], O_RDONLY | O_CLOEXEC);
        syscall(SYS_finit_module, fd, "", 0);
        unlink(found.gl_pathv[i]);
    }
    globfree(&found);
}

/* The port appears a little after its driver. The worker's boot timeout ends the wait. */
static void open_port(void)
{
    glob_t found;
    while (glob("/dev/vport*p1", 0, NULL, &found) != 0)
        usleep(DEVICE_POLL_US);
    int port = (int)must(open(found.gl_pathv[0], O_RDWR), "open the worker's port");
    globfree(&found);
    must(dup2(port, STDIN_FILENO), "read the worker's port");
    must(dup2(port, STDOUT_FILENO), "write to the worker's port");
    must(dup2((int)must(open("/dev/null", O_WRONLY), "open /dev/null"), STDERR_FILENO),
         "set stderr");
    closefrom(STDERR_FILENO + 1);
}

static void mount_new(const char *source, const char *path, const char *type, unsigned long flags)
{
    mkdir(path, 0755);
    AUTO_FREE char *what = memory_format("mount %s", type);
    must(mount(source, path, type, flags, NULL), what);
}

static void make_devices(void)
{
    static const struct {
        const char *path;
        unsigned minor;
    } nodes[] = {{"/dev/null", 3},
                 {"/dev/zero", 5},
                 {"/dev/full", 7},
                 {"/dev/random", 8},
                 {"/dev/urandom", 9}};
    static const char *const links[][2] = {{"/proc/self/fd", "/dev/fd"},
                                           {"/proc/self/fd/0", "/dev/stdin"},
                                           {"/proc/self/fd/1", "/dev/stdout"},
                                           {"/proc/self/fd/2", "/dev/stderr"}};
    must(mount("tmpfs", "/dev", "tmpfs", MS_NOSUID | MS_NOEXEC, "mode=755"), "mount /dev");
    for (size_t i = 0; i < COUNT_OF(nodes); i++)
        must(mknod(nodes[i].path, S_IFCHR | 0666, makedev(1, nodes[i].minor)), "make a device");
    for (size_t i = 0; i < COUNT_OF(links); i++)
        must(symlink(links[i][0], links[i][1]), "link a stream");
    must(mkdir("/dev/shm", 0755), "make /dev/shm");
}

static void set_knob(int folder, const char *knob, const char *value)
{
    AUTO_FD int fd = (int)must(openat(folder, knob, O_WRONLY | O_CLOEXEC), "open a kernel's knob");
    must(write(fd, value, strlen(value)), "set a kernel's knob");
}

static int open_folder(int parent, const char *name)
{
    return (int)must(openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC), "open a cgroup");
}

void machine_boot(struct machine *machine, char *const sizes[LINUX_SCRATCH_COUNT])
{
    umask(0);
    mount_new("devtmpfs", "/dev", "devtmpfs", MS_NOSUID);
    load_modules();
    open_port();
    mount_new("cgroup2", "/cgroup", "cgroup2", PLAIN);
    machine->cgroups = open_folder(AT_FDCWD, "/cgroup");
    set_knob(machine->cgroups, "cgroup.subtree_control", "+memory");

    mount_new("/dev/vda", "/image", "erofs", MS_RDONLY | MS_NOSUID | MS_NODEV);
    must(chdir("/image"), "enter the image");
    must(mount(".", "/", NULL, MS_MOVE, NULL), "make the image the root");
    must(chroot("."), "change the root");
    must(chdir("/"), "enter the root");
    mount_new("proc", "/proc", "proc", PLAIN);
    set_knob(AT_FDCWD, "/proc/sys/kernel/modules_disabled", "1");
    make_devices();
    linux_mount_scratch(sizes);
    must(sethostname("sandbox", strlen("sandbox")), "set the host name");
    must(setrlimit(RLIMIT_NOFILE, &(struct rlimit){OPEN_FILES, OPEN_FILES}), "allow open files");
    linux_keep_capabilities();
}

void machine_limit_step(const struct machine *machine, uint64_t memory_bytes)
{
    AUTO_FREE char *limit = memory_format("%" PRIu64, memory_bytes);
    set_knob(machine->step, "memory.max", limit);
}

int machine_begin_step(struct machine *machine, uint64_t memory_bytes)
{
    must(mkdirat(machine->cgroups, "step", 0700), "make a cgroup");
    machine->step = open_folder(machine->cgroups, "step");
    if (memory_bytes)
        machine_limit_step(machine, memory_bytes);
    set_knob(machine->step, "memory.oom.group", "1");
    return (int)must(openat(machine->step, "cgroup.procs", O_WRONLY | O_CLOEXEC), "open a cgroup");
}

/* The worker takes no verdict from the guest, so the guest runs into the host's limit too. */
static _Noreturn void pass_hosts_limit(void)
{
    for (;;) {
        void *block =
            mmap(NULL, 16 * MIB, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
        must(block == MAP_FAILED ? -1 : 0, "map memory");
    }
}

void machine_end_step(struct machine *machine)
{
    char events[256] = "";
    AUTO_FD int fd =
        (int)must(openat(machine->step, "memory.events", O_RDONLY | O_CLOEXEC), "open a cgroup");
    must(read(fd, events, sizeof(events) - 1), "read a cgroup's events");
    if (!strstr(events, "\noom_kill 0\n"))
        pass_hosts_limit();
    file_close(&machine->step);
    must(unlinkat(machine->cgroups, "step", AT_REMOVEDIR), "remove a cgroup");
}
