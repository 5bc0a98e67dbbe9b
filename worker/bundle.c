#include "worker/bundle.h"

/* The guest's. Programs have none. */
static const char *const capabilities[] = {
    "CAP_SETUID",       /* To start programs as other users, */
    "CAP_SETGID",       /* in other groups, */
    "CAP_KILL",         /* and to end them. */
    "CAP_CHOWN",        /* To hand them files and pipes. */
    "CAP_DAC_OVERRIDE", /* To remove what they leave, whatever its mode */
    "CAP_FOWNER",       /* and owner. */
    "CAP_SYS_ADMIN",    /* For new namespaces between steps, and to make /build read-only. */
    "CAP_SETPCAP",      /* To empty the bounding set at boot. */
};

static json_t *scratch(const char *path, uint32_t size_mb)
{
    return json_pack("{ss ss ss s[sss o]}", "destination", path, "type", "tmpfs", "source", "tmpfs",
                     "options", "nosuid", "nodev", "noatime", json_sprintf("size=%um", size_mb));
}

static json_t *read_only(const char *path, const char *source)
{
    return json_pack("{ss ss ss s[ssss]}", "destination", path, "type", "bind", "source", source,
                     "options", "bind", "ro", "nosuid", "nodev");
}

static json_t *mounts(const struct manifest_boot *boot, const char *guest_folder)
{
    json_t *proc =
        json_pack("{ss ss ss}", "destination", "/proc", "type", "proc", "source", "proc");
    json_t *list = json_pack("[o ooooo]", proc, scratch("/job", boot->job_mb),
                             scratch("/build", boot->build_mb), scratch("/work", boot->work_mb),
                             scratch("/tmp", boot->tmp_mb), scratch("/dev/shm", boot->shm_mb));
    if (guest_folder && json_array_append_new(list, read_only("/stockade", guest_folder)) < 0)
        json_decrefp(&list);
    return list;
}

void bundle_add_datasets(json_t *spec, const char *places, struct datasets sets)
{
    json_t *list = json_object_get(spec, "mounts");
    json_array_append_new(list, read_only("/stockade", places));
    for (size_t i = 0; i < sets.count; i++) {
        AUTO_FREE char *path = memory_format(DATASET_PLACE "/%s", sets.items[i].name);
        json_array_append_new(list, read_only(path, sets.items[i].folder));
    }
}

static json_t *guest_process(void)
{
    AUTO_JSON json_t *held = json_array();
    for (size_t i = 0; i < COUNT_OF(capabilities); i++)
        json_array_append_new(held, json_string(capabilities[i]));
    json_t *sets = json_pack("{sO sO sO}", "bounding", held, "effective", held, "permitted", held);
    json_t *files = json_pack("{ss si si}", "type", "RLIMIT_NOFILE", "soft", 4096, "hard", 4096);
    return json_pack("{s[s] s[s] ss s{si si} sb so s[o]}", "args", "/stockade/guest", "env",
                     "HOME=/", "cwd", "/", "user", "uid", 0, "gid", 0, "noNewPrivileges", true,
                     "capabilities", sets, "rlimits", files);
}

json_t *bundle_spec(const struct manifest_boot *boot, const char *guest_folder)
{
    static const char *const kinds[] = {"pid", "network", "ipc", "uts", "mount"};
    json_t *namespaces = json_array();
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        json_array_append_new(namespaces, json_pack("{ss}", "type", kinds[i]));
    return json_pack("{ss ss s{ss sb} so so s{so}}", "ociVersion", "1.0.2", "hostname", "sandbox",
                     "root", "path", boot->image->rootfs, "readonly", true, "process",
                     guest_process(), "mounts", mounts(boot, guest_folder), "linux", "namespaces",
                     namespaces);
}
