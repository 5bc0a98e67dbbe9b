/* Usage: repeat TIMES COMMAND...
 * Starts a command again and again in the cheapest way, and prints the milliseconds for one. */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/clock.h"

int main(int argc, char **argv)
{
    long times = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
    if (times < 1) {
        fputs("usage: repeat TIMES COMMAND...\n", stderr);
        return 2;
    }
    uint64_t started_us = clock_us();
    for (long i = 0; i < times; i++) {
        pid_t pid = 0;
        int status = 0;
        if (posix_spawnp(&pid, argv[2], NULL, NULL, argv + 2, environ) != 0 ||
            waitpid(pid, &status, 0) < 0 || status != 0) {
            fprintf(stderr, "%s failed\n", argv[2]);
            return 1;
        }
    }
    printf("%f\n", (double)(clock_us() - started_us) / 1e3 / (double)times);
    return 0;
}
