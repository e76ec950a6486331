#include "launcher/checks/proof/proof_report.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "certs/digest.h"
#include "launcher/sandbox/backend.h"
#include "lib/base/embedded.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/log/store.h"

enum { LOG_LIMIT = 64 << 20 };

static void add_junit(struct text *out, const struct report *report)
{
    checks_add_junit(out, "dsh-airlock --prove", &report->checks);
}

static const struct {
    const char *name;
    void (*add)(struct text *out, const struct report *report);
} formats[] = {{"report.html", report_add_html}, {"report.json", report_add_json}, {"junit.xml", add_junit}};

static void add_lines(struct strings *lines, const char *asset)
{
    for (struct cursor rest = cursor_of(embedded_find(asset)), line; cursor_take_item(&rest, '\n', &line);)
        strings_adopt(lines, cursor_copy(line));
}

static void add_facts(struct report *report, const struct proof *proof)
{
    char hash[DIGEST_HEX_SIZE];
    struct utsname system = {0};

    uname(&system);

    char *kernel = format_string("%s %s", system.sysname, system.release);
    report_add_fact(report, "Kernel", kernel);
    report_add_fact(report, "Back end", backend->name);
    report_add_fact(report, "dsh-airlock", AIRLOCK_VERSION);
    report_add_fact(report, "dsh", proof->install.version);
    report_add_fact(report, "Node", proof->node_version ? proof->node_version : "unknown");
    digest_hex(cursor_of(proof->profile), hash);
    report_add_fact(report, "Profile's SHA-256", hash);
    free(kernel);
}

/* The report is read from the copy, so that it names a file that lasts. */
static bool add_log(struct report *report, const char *log, const char *name, const char *folder,
                    struct error *error)
{
    char *copy = format_string("%s/%s.jsonl", folder, name);
    struct text content = {0};
    bool done = file_read(log, LOG_LIMIT, &content, error)
        && file_replace(copy, text_cursor(&content), 0644, error)
        && series_add_run(&report->series, copy, name, error);

    text_free(&content);
    free(copy);
    return done;
}

static bool write_files(const struct proof *proof, const struct report *report, const struct signer *signer,
                        const char *folder, struct error *error)
{
    struct text key = {0}, profile = {0}, probes = {0};

    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        struct text content = {0};

        formats[i].add(&content, report);
        if (!folder_put(folder, formats[i].name, &content, error))
            return false;
    }
    signer_add_public_pem(signer, &key);
    if (!folder_put(folder, "public-key.pem", &key, error))
        return false;
    text_add_bytes(&profile, cursor_of(proof->profile));
    if (!folder_put(folder, "profile.txt", &profile, error))
        return false;
    text_add_bytes(&probes, text_cursor(&proof->probes));
    return folder_put(folder, "selftest.txt", &probes, error);
}

bool proof_report_begin(const char *folder, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        char *path = format_string("%s/%s", folder, formats[i].name);

        unlink(path);
        free(path);
    }
    return folder_make(folder, error);
}

bool proof_report_make(const struct proof *proof, const char *folder, struct report *report,
                       struct error *error)
{
    struct signer *signer = store_open_signer(&proof->paths.places, error);
    bool done = signer != NULL;

    *report = (struct report){.title = "Network proof", .is_proof = true};
    add_lines(&report->notes, "launcher/checks/proof/assets/notes.txt");
    add_lines(&report->limits, "launcher/checks/proof/assets/limits.txt");
    add_facts(report, proof);
    for (size_t i = 0; i < proof->checks.count; i++)
        checks_add(&report->checks, proof->checks.items[i]);
    for (size_t i = 0; done && i < proof->logs.count; i++)
        done = add_log(report, proof->logs.items[i], proof->log_names.items[i], folder, error);
    done = done && report_read(report, signer, error) && write_files(proof, report, signer, folder, error);
    if (signer)
        signer_free(signer);
    return done;
}
