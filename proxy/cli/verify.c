#include <stdlib.h>
#include <sys/stat.h>

#include "lib/log/store.h"
#include "lib/log/wording.h"
#include "lib/report/manifest.h"
#include "proxy/cli/command.h"

static bool gather(struct series *series, const struct strings *paths, const struct places *places,
                   struct error *error)
{
    bool done = paths->count || series_add_newest(series, places, error);

    for (size_t i = 0; done && i < paths->count; i++)
        done = series_add(series, paths->items[i], error);
    return done;
}

static void print_line(struct text *line)
{
    struct text safe = {0};

    text_add_printable(&safe, text_cursor(line));
    puts(text_string(&safe));
    text_free(&safe);
    text_free(line);
}

static void print_findings(const struct series *series)
{
    struct text line = {0};

    for (size_t i = 0; i < series->count; i++) {
        const struct log_file *file = series->files[i];

        text_printf(&line, "%s: %s%s", file->path,
                    file->verification.integrity == INTEGRITY_BROKEN ? "does not verify: " : "",
                    file->verification.finding.text);
        if (file->verification.integrity == INTEGRITY_SEALED && file->next_path)
            text_printf(&line, "; the run continues in %s", file->next_path);
        print_line(&line);
    }
    if (series->gaps.count) {
        text_add(&line, "missing from these logs: ");
        wording_add_list(&line, &series->gaps);
        print_line(&line);
    }
}

static int verify_bundle(const char *folder, struct signer *signer, struct series *series)
{
    struct strings lines = {0};
    bool holds;
    struct text line = {0};
    struct error error;

    if (!signer) {
        tell_user("name the sender's key with --key, such as the bundle's public-key.pem");
        return EXIT_DOES_NOT_HOLD;
    }

    bool is_read = manifest_check(folder, signer, series, &lines, &holds, &error);
    if (is_read) {
        printf("Key: %s\n", signer_fingerprint(signer));
        print_findings(series);
        for (size_t i = 0; i < lines.count; i++) {
            text_add(&line, lines.items[i]);
            print_line(&line);
        }
    }
    strings_free(&lines);
    return !is_read ? exit_with(&error) : holds ? EXIT_HOLDS : EXIT_DOES_NOT_HOLD;
}

/* A folder could be taken for more than its logs. */
static bool names_folder(const struct strings *paths)
{
    struct stat status;

    for (size_t i = 0; i < paths->count; i++)
        if (stat(paths->items[i], &status) == 0 && S_ISDIR(status.st_mode))
            return true;
    return false;
}

static int verify_logs(const struct strings *paths, const struct places *places, struct signer *signer,
                       struct series *series)
{
    struct error error;

    if (!gather(series, paths, places, &error) || !series_verify(series, signer, NULL, NULL, &error))
        return exit_with(&error);
    print_findings(series);
    if (names_folder(paths))
        puts("Only logs were checked. " MANIFEST_LACK);
    return series_integrity(series) == INTEGRITY_SEALED ? EXIT_HOLDS : EXIT_DOES_NOT_HOLD;
}

static int run(const struct arguments *arguments, const struct places *places)
{
    const struct strings *paths = &arguments->operands;
    struct series series = {0};
    struct signer *signer = NULL;
    struct error error;

    if (!store_read_signer(places, arguments_get(arguments, "--key"), &signer, &error))
        return exit_with(&error);

    char *bundle = NULL;
    for (size_t i = 0; !bundle && i < paths->count; i++)
        bundle = manifest_find_bundle(paths->items[i]);

    int status;
    if (bundle && paths->count > 1) {
        fail(&error, "%s is a bundle, or holds a part of one; check it alone", bundle);
        status = exit_with(&error);
    } else {
        status =
            bundle ? verify_bundle(bundle, signer, &series) : verify_logs(paths, places, signer, &series);
    }
    free(bundle);
    series_free(&series);
    signer_free(signer);
    return status;
}

static const struct option_spec options[] = {OPTION_PUBLIC_KEY, OPTION_PROJECT, {0}};

const struct command verify_command = {
    "verify",
    "[LOG...|BUNDLE]",
    0,
    SIZE_MAX,
    "Check that logs or a bundle are whole, unchanged and signed; by default the newest",
    options,
    run,
};
