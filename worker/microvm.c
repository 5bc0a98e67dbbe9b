#include "worker/microvm.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/file.h"
#include "worker/bubblewrap.h"
#include "worker/host_users.h"

enum {
    FILE_MAX_MB = 64,
    /* Room for the machine's cache of the image and for the monitor, on top of a step's limit. */
    MARGIN_MB = 128,
};

/* The names of the files that scripts/microvm-kernel.sh makes. The 1 is their format. */
static const char kernel_name[] = "kernel", modules_name[] = "modules-1.cpio";

struct microvm {
    const char *qemu, *setpriv, *kernel, *modules;
    uint64_t memory_mb;
    bool emulated;
    gid_t kvm_group;
    uint64_t counter_khz; /* Only where it is emulated. */
};

static int find_kernel(const char *given, struct arena *arena, struct microvm *vm,
                       struct error *err)
{
    AUTO_FREE char *folder = realpath(given, NULL);
    vm->kernel = arena_format(arena, "%s/%s", folder ? folder : given, kernel_name);
    vm->modules = arena_format(arena, "%s/%s", folder ? folder : given, modules_name);
    if (!folder || access(vm->kernel, R_OK) < 0 || access(vm->modules, R_OK) < 0)
        return error_set(err, ENOENT,
                         "worker.microvm_kernel: there is no kernel in %s. Run: sudo "
                         "scripts/microvm-kernel.sh %s",
                         given, given);
    return 0;
}

static int find_kvm_group(struct microvm *vm, struct error *err)
{
    struct stat device;
    if (stat("/dev/kvm", &device) < 0)
        return error_system(err, errno, "it needs KVM, and cannot find /dev/kvm");
    vm->kvm_group = device.st_gid;
    return 0;
}

#ifdef __x86_64__
/* The tightest of a few readings, in case this thread is interrupted between the two clocks. */
static uint64_t read_counter(uint64_t *at_us)
{
    uint64_t counter = 0, tightest_us = UINT64_MAX;
    for (int i = 0; i < 8; i++) {
        uint64_t before_us = clock_us(), now = __builtin_ia32_rdtsc();
        uint64_t took_us = clock_us() - before_us;
        if (took_us < tightest_us)
            tightest_us = took_us, counter = now, *at_us = before_us;
    }
    return counter;
}

/* An emulated machine's time stamp counter is the host's. On a busy host its kernel fails to
 * measure the rate, and then hangs, so it is told. */
static int measure_counter(struct microvm *vm, struct error *err)
{
    (void)err;
    uint64_t start_us = 0, end_us = 0, start = read_counter(&start_us);
    usleep(50000);
    uint64_t ticks = read_counter(&end_us) - start;
    vm->counter_khz = ticks * 1000 / MAX(end_us - start_us, 1);
    return 0;
}
#else
static int measure_counter(struct microvm *vm, struct error *err)
{
    (void)vm;
    return error_set(err, ENOTSUP, "it needs an x86-64 host");
}
#endif

static int locate(const struct config *config, struct arena *arena, struct tier_runtime *runtime,
                  struct error *err)
{
    struct microvm *vm = arena_new(arena, 1, sizeof(*vm));
    vm->memory_mb = config_number(config, "worker.microvm_memory_mb");
    vm->emulated = config_flag(config, "worker.microvm_emulate");
    struct tier_runtime qemu = {0}, setpriv = {0};
    int result = find_kernel(config_text(config, "worker.microvm_kernel"), arena, vm, err);
    if (result == 0)
        result = bubblewrap_find_program("bwrap", "bubblewrap", arena, runtime, err);
    if (result == 0)
        result = bubblewrap_find_program("/usr/bin/setpriv", "util-linux", arena, &setpriv, err);
    if (result == 0)
        result = bubblewrap_find_program("/usr/bin/qemu-system-x86_64", "qemu-system-x86", arena,
                                         &qemu, err);
    if (result == 0)
        result = vm->emulated ? measure_counter(vm, err) : find_kvm_group(vm, err);
    if (result < 0)
        return result;
    vm->qemu = qemu.program;
    vm->setpriv = setpriv.program;
    runtime->version =
        arena_format(arena, "QEMU %s (%s)", qemu.version, vm->emulated ? "emulated" : "KVM");
    runtime->own = vm;
    return 0;
}

static void pad(struct buffer *archive)
{
    while (archive->len % 4)
        buffer_add(archive, "", 1);
}

/* One member of a cpio archive in the "newc" format. */
static void add_member(struct buffer *archive, const char *name, unsigned mode, struct span content)
{
    buffer_format(archive, "070701%08X%08X%016X%08X%08X%08zX%032X%08zX%08X", 0U, mode, 0U, 1U, 0U,
                  content.len, 0U, strlen(name) + 1, 0U);
    buffer_add(archive, name, strlen(name) + 1);
    pad(archive);
    buffer_add_span(archive, content);
    pad(archive);
}

/* The kernel unpacks one archive after another: the modules, then the guest as /init. */
static int write_initrd(const struct tier_plan *plan, const char *path, struct error *err)
{
    const struct microvm *vm = plan->runtime.own;
    AUTO_BUFFER struct buffer archive = {0}, guest = {0};
    AUTO_FREE char *guest_path = memory_format("%s/guest", plan->guest_folder);
    int result = file_read(vm->modules, FILE_MAX_MB * MIB, &archive, err);
    if (result == 0)
        result = file_read(guest_path, FILE_MAX_MB * MIB, &guest, err);
    if (result < 0)
        return result;
    pad(&archive);
    add_member(&archive, "init", S_IFREG | 0500, buffer_span(&guest));
    add_member(&archive, "TRAILER!!!", 0, (struct span){0});
    result = file_replace(path, buffer_span(&archive), 0444, err);
    if (result == 0 && chmod(path, 0444) < 0) /* For the monitor's user, whatever the umask. */
        return error_system(err, errno, "cannot share %s", path);
    return result;
}

static int prepare(const struct tier_plan *plan, struct error *err)
{
    const struct image *image = plan->boot.image;
    if (plan->foreign_guest)
        return error_set(err, EINVAL, "worker.guest works only with gvisor");
    if (!image->erofs)
        return error_set(err, ENOENT,
                         "the image %s has no rootfs.erofs. Install erofs-utils and build it again",
                         image->language.id);
    AUTO_FREE char *path = memory_format("%s/initrd", plan->guest_folder);
    return access(path, F_OK) == 0 ? 0 : write_initrd(plan, path, err);
}

/* The monitor sees the host's programs and the machine's three files, and can write nowhere. */
static void add_confinement(struct bubblewrap *words, const struct tier_plan *plan)
{
    const struct microvm *vm = plan->runtime.own;
    struct arena *arena = words->arena;
    const char *user = arena_format(arena, "%d", HOST_USERS_MONITOR);
    bubblewrap_add(words, "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID", "--cap-add",
                   "CAP_SETPCAP", "--ro-bind", "/usr", "/usr", "--symlink", "usr/lib", "/lib",
                   "--symlink", "usr/lib64", "/lib64", "--ro-bind", vm->kernel, "/kernel",
                   "--ro-bind", arena_format(arena, "%s/initrd", plan->guest_folder), "/initrd",
                   "--ro-bind", plan->boot.image->erofs, "/image", "--dir", "/dev", "--dev-bind",
                   "/dev/null", "/dev/null", "--dev-bind", "/dev/urandom", "/dev/urandom", NULL);
    if (!vm->emulated)
        bubblewrap_add(words, "--dev-bind", "/dev/kvm", "/dev/kvm", NULL);
    bubblewrap_add(words, "--remount-ro", "/", vm->setpriv, "--reuid", user, "--regid", user,
                   vm->emulated ? "--clear-groups"
                                : arena_format(arena, "--groups=%u", vm->kvm_group),
                   "--inh-caps=-all", "--bounding-set=-all", "--no-new-privs", NULL);
}

static char **command(const struct tier_plan *plan, const char *id, struct arena *arena)
{
    (void)id;
    const struct microvm *vm = plan->runtime.own;
    const struct manifest_boot *boot = &plan->boot;
    /* An emulated processor has no side channels of its own to close. */
    const char *emulation =
        arena_format(arena, "mitigations=off no_timer_check tsc=reliable tsc_early_khz=%u ",
                     (unsigned)vm->counter_khz);
    const char *kernel_words =
        arena_format(arena,
                     "quiet panic=-1 reboot=t transparent_hugepage=never cryptomgr.notests "
                     "%s-- microvm %u %u %u %u %u",
                     vm->emulated ? emulation : "", boot->job_mb, boot->build_mb, boot->work_mb,
                     boot->tmp_mb, boot->shm_mb);
    struct bubblewrap words = bubblewrap_begin(plan->runtime.program, arena);
    add_confinement(&words, plan);
    bubblewrap_add(&words, vm->qemu, "-machine", "microvm,rtc=on,isa-serial=off,mem-merge=off",
                   "-accel", vm->emulated ? "tcg,tb-size=64" : "kvm", "-cpu",
                   vm->emulated ? "max,la57=off" : "host", "-m",
                   arena_format(arena, "%u", (unsigned)vm->memory_mb), "-nodefaults",
                   "-no-user-config", "-no-reboot", "-display", "none", "-nic", "none", "-sandbox",
                   "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny",
                   "-kernel", "/kernel", "-initrd", "/initrd", "-append", kernel_words, NULL);
    bubblewrap_add(&words, "-drive",
                   "id=image,file=/image,format=raw,if=none,readonly=on,"
                   "file.locking=off",
                   "-device", "virtio-blk-device,drive=image", "-chardev",
                   "stdio,id=worker,signal=off", "-device", "virtio-serial-device,max_ports=2",
                   "-device", "virtserialport,chardev=worker,nr=1", NULL);
    return words.words;
}

const struct tier microvm_tier = {"microvm", locate, prepare, command, .margin_mb = MARGIN_MB};
