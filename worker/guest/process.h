/* Starting a step's process with nothing of the guest's, and ending all that it left. */
#ifndef STOCKADE_WORKER_GUEST_PROCESS_H
#define STOCKADE_WORKER_GUEST_PROCESS_H

#include <sched.h>
#include <sys/types.h>

#include "worker/frame.h"

struct process_defaults {
    cpu_set_t cpus;
    int signals; /* Readable when a child has ended. */
    int sockets; /* /proc/net/unix */
    int door;    /* A cgroup for the next process to join, or -1. */
    bool on_linux;
};

/* Sets, once, what every program inherits. */
void process_prepare(struct process_defaults *defaults);
/* fds[i] becomes the program's descriptor i, unless it is -1. Each must be above STREAM_IDS. If the
 * command cannot be started, the process says so on its stderr and exits with 127. */
pid_t process_start(const struct process_defaults *defaults, const struct frame *run, uid_t user,
                    const int fds[STANDBY_GATE_FD + 1]);
/* Reaps what has ended. If pid is among it, fills in exit's status and memory_kb. */
bool process_reap(const struct process_defaults *defaults, pid_t pid, struct frame *exit);
/* Returns when the guest is the only process. */
void process_end_all(void);
/* Leaves behind the System V objects, message queues and loopback ports that programs used. */
void process_renew_namespaces(const struct process_defaults *defaults);

#endif
