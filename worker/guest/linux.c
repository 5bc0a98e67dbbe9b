#include "worker/guest/linux.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/securebits.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/file.h"
#include "worker/guest/channel.h"
#include "worker/guest/files.h"
#include "worker/host_users.h"

#define FIRST_NAMESPACE_INODE 0xF0000000U

void linux_mount_scratch(char *const sizes[LINUX_SCRATCH_COUNT])
{
    static const char *const paths[] = {"/job", "/build", "/work", "/tmp", "/dev/shm"};
    for (size_t i = 0; i < LINUX_SCRATCH_COUNT; i++) {
        /* Inodes count as memory, which is their limit. */
        AUTO_FREE char *options = memory_format("size=%sm,nr_inodes=0", sizes[i]);
        must(mount("tmpfs", paths[i], "tmpfs", MS_NOSUID | MS_NODEV | MS_NOATIME, options),
             "mount scratch space");
    }
}

/* worker/bundle.c says what each is for. CAP_NET_ADMIN is for the loopback. */
void linux_keep_capabilities(void)
{
    uint32_t kept = CAP_TO_MASK(CAP_SETUID) | CAP_TO_MASK(CAP_SETGID) | CAP_TO_MASK(CAP_KILL) |
                    CAP_TO_MASK(CAP_CHOWN) | CAP_TO_MASK(CAP_DAC_OVERRIDE) |
                    CAP_TO_MASK(CAP_FOWNER) | CAP_TO_MASK(CAP_SYS_ADMIN) |
                    CAP_TO_MASK(CAP_SETPCAP) | CAP_TO_MASK(CAP_NET_ADMIN);
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {{kept, kept, 0}};
    must(syscall(SYS_capset, &header, sets), "drop capabilities");
}

void linux_raise_loopback(void)
{
    AUTO_FD int fd = (int)must(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "make a socket");
    struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    must(ioctl(fd, SIOCSIFFLAGS, &request), "bring the loopback up");
}

/* The kernel counts processes, inotify instances, pipe pages and more for each user, so no two
 * sandboxes may share one. It gives each live namespace a small number that is unique on the whole
 * host, whichever worker made it. */
static uid_t first_host_user(void)
{
    struct stat space;
    must(stat("/proc/self/ns/pid", &space), "find the pid namespace");
    uint64_t number = space.st_ino - FIRST_NAMESPACE_INODE;
    errno = ERANGE;
    must(number < HOST_USERS_SANDBOXES ? 0 : -1, "choose users of the host");
    return HOST_USERS_FIRST_SANDBOX + (uid_t)number * HOST_USERS_PER_SANDBOX;
}

/* Only a process that stayed outside the namespace may write its maps. */
static _Noreturn void write_maps(int go, uid_t first)
{
    char byte;
    if (read(go, &byte, 1) != 1)
        _exit(ECANCELED);
    char *map = memory_format("0 %u 1\n%d %u 1\n%d %u 1\n", first, USER_COMPILER, first + 1,
                              USER_PROGRAM, first + 2);
    static const char *const paths[] = {"/proc/1/uid_map", "/proc/1/gid_map"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        int fd = open(paths[i], O_WRONLY | O_CLOEXEC);
        if (fd < 0 || write(fd, map, strlen(map)) < 0)
            _exit(errno);
    }
    _exit(0);
}

static void enter_user_namespace(uid_t first)
{
    int go[2];
    must(pipe2(go, O_CLOEXEC), "make a pipe");
    pid_t mapper = (pid_t)must(fork(), "start a process");
    if (mapper == 0)
        write_maps(go[0], first);

    /* What a namespace's users hold also counts against its maker, so that must not be root.
     * The capabilities stay, for hosts that let no plain user make a namespace. */
    must(prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP, 0, 0, 0), "keep capabilities");
    must(setgroups(0, NULL), "drop groups");
    must(setresgid(first, first, first), "leave root's group");
    must(setresuid(first, first, first), "stop being root");
    must(unshare(CLONE_NEWUSER | CLONE_NEWNS), "make a user namespace");
    must(write(go[1], "", 1), "ask for the users' map");
    int status = 0;
    must(waitpid(mapper, &status, 0), "wait for the users' map");
    errno = WEXITSTATUS(status);
    must(status ? -1 : 0, "map users");
}

void linux_enter_container(char *const sizes[LINUX_SCRATCH_COUNT])
{
    enter_user_namespace(first_host_user());
    closefrom(STDERR_FILENO + 1);
    linux_mount_scratch(sizes);
    linux_keep_capabilities();
}
