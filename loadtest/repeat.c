/* Usage: repeat TIMES COMMAND...
 * Starts a command again and again in the cheapest way, and prints the milliseconds for one. */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

int main(int argc, char **argv)
{
    long times = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
    if (times < 1) {
        fputs("usage: repeat TIMES COMMAND...\n", stderr);
        return 2;
    }
    double started_ms = now_ms();
    for (long i = 0; i < times; i++) {
        pid_t pid = 0;
        int status = 0;
        if (posix_spawnp(&pid, argv[2], NULL, NULL, argv + 2, environ) != 0 ||
            waitpid(pid, &status, 0) < 0 || status != 0) {
            fprintf(stderr, "%s failed\n", argv[2]);
            return 1;
        }
    }
    printf("%f\n", (now_ms() - started_ms) / (double)times);
    return 0;
}
