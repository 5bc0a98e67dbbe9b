#include "worker/runsc.h"

#include <errno.h>

#include "core/executable.h"
#include "core/text.h"
#include "worker/bundle.h"

enum { RELEASE_DIGITS = 8 };

static const char install_advice[] =
    "On Debian 12, install runsc from bookworm-backports (in a checkout: sudo scripts/setup.sh "
    "run). Elsewhere, install gVisor or set worker.runsc";

uint32_t runsc_parse_release(const char *version_text)
{
    for (const char *at = version_text; *at && *at != '\n';) {
        size_t digits = strspn(at, "0123456789");
        uint64_t release = 0;
        if (digits == RELEASE_DIGITS && text_starts_with(at, "20") &&
            text_to_number(span_slice(span_of(at), 0, digits), UINT32_MAX, &release))
            return (uint32_t)release;
        at += MAX(digits, 1);
    }
    return 0;
}

int runsc_find(const struct config *config, char **program, uint32_t *release, struct error *err)
{
    const char *name = config_text(config, "worker.runsc");
    *program = NULL;
    AUTO_FREE char *found = executable_find(name);
    if (!found)
        return error_set(err, ENOENT, "gVisor's runsc was not found as %s. %s", name,
                         install_advice);
    AUTO_BUFFER struct buffer text = {0};
    int result = executable_version(found, &text, err);
    if (result < 0)
        return result;
    if (!text_starts_with(buffer_text(&text), "runsc version"))
        return error_set(err, ENOEXEC, "%s is not gVisor's runsc. %s", found, install_advice);
    *release = runsc_parse_release(buffer_text(&text));
    if (*release && *release < RUNSC_OLDEST_RELEASE)
        return error_set(err, ENOTSUP, "runsc is release %u, and %d is the oldest that works. %s",
                         *release, RUNSC_OLDEST_RELEASE, install_advice);
    *program = memory_string(found);
    return 0;
}

static int locate(const struct config *config, struct arena *arena, struct tier_runtime *runtime,
                  struct error *err)
{
    AUTO_FREE char *program = NULL;
    uint32_t release = 0;
    int result = runsc_find(config, &program, &release, err);
    runtime->program = arena_string(arena, program);
    runtime->version = release ? arena_format(arena, "runsc %u", release) : "runsc";
    return result;
}

static int prepare(const struct tier_plan *plan, struct error *err)
{
    const struct manifest_boot *boot = &plan->boot;
    AUTO_JSON json_t *spec = bundle_spec(boot, plan->foreign_guest ? plan->guest_folder : NULL);
    if (spec && plan->places)
        bundle_add_datasets(spec, plan->places, boot->datasets);
    if (spec && boot->image->erofs)
        json_object_set_new(spec, "annotations",
                            json_pack("{ss ss}", "dev.gvisor.spec.rootfs.type", "erofs",
                                      "dev.gvisor.spec.rootfs.source", boot->image->erofs));
    if (!spec)
        return error_set(err, EILSEQ, "the paths of the images and the data folder must be UTF-8");
    AUTO_FREE char *path = memory_format("%s/config.json", plan->folder);
    if (json_dump_file(spec, path, JSON_INDENT(2)) < 0)
        return error_system(err, errno, "cannot write %s", path);
    return 0;
}

/* The worker owns the cgroup, so runsc must leave it alone. `run` stays in the foreground. A
 * mount from the host needs a gofer process, so our own guest is started from its descriptor. */
static char **command(const struct tier_plan *plan, const char *id, struct arena *arena)
{
    const char *words[] = {
        plan->runtime.program,
        "--root",
        TIER_STATE_FOLDER,
        "--platform=systrap",
        "--overlay2=none",
        "--network=none",
        "--ignore-cgroups",
        arena_format(arena, "--pod-init-config=%s", plan->trace_session ? plan->trace_session : ""),
        "run",
        plan->foreign_guest ? "--exec-fd=-1" : "--exec-fd=3",
        "--bundle",
        plan->folder,
        id,
    };
    char **list = arena_new(arena, COUNT_OF(words) + 1, sizeof(*list));
    for (size_t i = 0; i < COUNT_OF(words); i++)
        list[i] = arena_string(arena, words[i]);
    return list;
}

const struct tier runsc_tier = {"gvisor", locate, prepare, command, .shares_kernel = false};
