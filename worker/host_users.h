/* The host's user and group ids that the tiers `container` and `microvm` use. They lie above the
 * ranges that login accounts, subordinate ids and systemd's containers get by default. */
#ifndef STOCKADE_WORKER_HOST_USERS_H
#define STOCKADE_WORKER_HOST_USERS_H

enum {
    HOST_USERS_MONITOR = 0x70000000,
    HOST_USERS_FIRST_SANDBOX = HOST_USERS_MONITOR + 1,
    HOST_USERS_PER_SANDBOX = 3, /* The guest, the compiler and the tests. */
    HOST_USERS_SANDBOXES = 1 << 24,
};

#endif
