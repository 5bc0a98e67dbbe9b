#include "worker/datasets.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "core/text.h"

static const struct dataset *find(struct datasets sets, const char *name)
{
    for (size_t i = 0; i < sets.count; i++) {
        if (strcmp(sets.items[i].name, name) == 0)
            return &sets.items[i];
    }
    return NULL;
}

static int add(struct datasets *sets, struct dataset set, struct error *err)
{
    struct stat info;
    if (!dataset_name_is_valid(set.name))
        return error_set(err, EINVAL, "%s: a name must be " DATASET_NAME_RULE, set.folder);
    /* A link could give classified files a second, public name. */
    if (lstat(set.folder, &info) < 0 || !S_ISDIR(info.st_mode))
        return error_set(err, EINVAL, "%s must be a folder, and not a link", set.folder);
    if (!(info.st_mode & S_IXOTH))
        return error_set(err, EINVAL, "programs could not enter %s: run chmod -R o+rX on it",
                         set.folder);
    if (find(*sets, set.name))
        return error_set(err, EINVAL, "%s is both public and classified", set.name);
    if (sets->count == DATASET_MAX_COUNT)
        return error_set(err, EINVAL, "there are more than %d data sets", DATASET_MAX_COUNT);
    sets->items[sets->count++] = set;
    return 0;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static int add_all(struct datasets *sets, const char *root, enum dataset_label label,
                   struct arena *arena, struct error *err)
{
    const char *folder = arena_format(arena, "%s/%s", root, dataset_label_names[label]);
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_visible, alphasort), result = 0;
    if (count < 0)
        return errno == ENOENT ? 0 : error_system(err, errno, "cannot read %s", folder);
    for (int i = 0; i < count; i++) {
        const char *name = arena_string(arena, entries[i]->d_name);
        struct dataset set = {name, label, arena_format(arena, "%s/%s", folder, name)};
        if (result == 0)
            result = add(sets, set, err);
        free(entries[i]);
    }
    free(entries);
    return result;
}

int datasets_load(struct datasets *out, const char *folder, struct arena *arena, struct error *err)
{
    *out = (struct datasets){0};
    if (!*folder)
        return 0;
    AUTO_FREE char *root = realpath(folder, NULL);
    if (!root)
        return error_system(err, errno, "worker.datasets: cannot open %s", folder);
    if (!text_is_utf8(span_of(root)))
        return error_set(err, EINVAL, "worker.datasets: the path must be UTF-8");
    out->items = arena_new(arena, DATASET_MAX_COUNT, sizeof(*out->items));
    int result = 0;
    for (enum dataset_label label = 0; result == 0 && label < DATASET_LABELS; label++)
        result = add_all(out, root, label, arena, err);
    return result < 0 ? error_wrap(err, result, "worker.datasets") : 0;
}

int datasets_for_job(struct datasets *out, struct datasets all, const struct job *job,
                     struct arena *arena, struct error *err)
{
    *out = (struct datasets){arena_new(arena, job->datasets.count, sizeof(*out->items)), 0};
    for (size_t i = 0; i < job->datasets.count; i++) {
        const struct dataset *set = find(all, job->datasets.items[i]);
        if (!set || (set->label == LABEL_CLASSIFIED && !job->classified))
            return error_set(err, EACCES, "the worker lacks a data set with the job's label");
        out->items[out->count++] = *set;
    }
    return 0;
}
