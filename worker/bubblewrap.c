#include "worker/bubblewrap.h"

#include <assert.h>
#include <errno.h>
#include <stdarg.h>

#include "core/executable.h"

int bubblewrap_find_program(const char *name, const char *package, struct arena *arena,
                            struct tier_runtime *runtime, struct error *err)
{
    AUTO_FREE char *found = executable_find(name);
    if (!found)
        return error_set(err, ENOENT, "%s was not found. On Debian, run: sudo apt install %s", name,
                         package);
    AUTO_BUFFER struct buffer text = {0};
    int result = executable_version(found, &text, err);
    if (result < 0)
        return result;
    const char *number = buffer_text(&text) + strcspn(buffer_text(&text), "0123456789");
    runtime->program = arena_string(arena, found);
    runtime->version = arena_format(arena, "%.*s", (int)strspn(number, "0123456789."), number);
    return 0;
}

struct bubblewrap bubblewrap_begin(const char *program, struct arena *arena)
{
    struct bubblewrap command = {arena, arena_new(arena, BUBBLEWRAP_MAX_WORDS, sizeof(char *)), 0};
    bubblewrap_add(&command, program, "--unshare-pid", "--unshare-net", "--unshare-ipc",
                   "--unshare-uts", "--unshare-cgroup", "--hostname", "sandbox", "--as-pid-1",
                   "--clearenv", "--chdir", "/", "--cap-drop", "ALL", NULL);
    return command;
}

void bubblewrap_add(struct bubblewrap *command, ...)
{
    va_list words;
    va_start(words, command);
    for (const char *word; (word = va_arg(words, const char *));) {
        assert(command->count + 1 < BUBBLEWRAP_MAX_WORDS);
        command->words[command->count++] = arena_string(command->arena, word);
    }
    va_end(words);
}
