/* What the guest does for itself on a real Linux kernel, in the tiers `container` and `microvm`.
 * gVisor's runtime does the same from the bundle. */
#ifndef STOCKADE_WORKER_GUEST_LINUX_H
#define STOCKADE_WORKER_GUEST_LINUX_H

enum { LINUX_SCRATCH_COUNT = 5 };

/* sizes: in MiB, of /job, /build, /work, /tmp and /dev/shm. */
void linux_mount_scratch(char *const sizes[LINUX_SCRATCH_COUNT]);
/* Leaves the guest with the capabilities that it uses. */
void linux_keep_capabilities(void);
/* A new network namespace starts with its loopback down. */
void linux_raise_loopback(void);

/* Moves the guest, which bubblewrap started as root, into a user namespace. */
void linux_enter_container(char *const sizes[LINUX_SCRATCH_COUNT]);

#endif
