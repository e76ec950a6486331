/* A report on some runs: their logs verified and summed up, and the checks of a proof if there are any.
 *
 *     struct report report = {.title = "Network proof"};
 *     series_add_run(&report.series, path, "control", error);
 *     report_add_fact(&report, "Back end", "bubblewrap 0.12");
 *     checks_add(&report.checks, (struct check){...});
 *     report_read(&report, signer, error);
 *     report_add_html(&text, &report);
 */
#pragma once

#include "lib/log/series.h"
#include "lib/report/checks.h"
#include "lib/report/details.h"

/* The first that applies is the verdict. */
enum report_verdict {
    REPORT_UNVERIFIED, /* a log is broken */
    REPORT_FAILED,     /* a check */
    REPORT_UNSEALED,
    REPORT_PASSED,     /* there are checks, and none failed */
    REPORT_UNCERTAIN,  /* an allowed host may have passed a request on to DeepSeek */
    REPORT_INCOMPLETE, /* runs or records are missing */
    REPORT_CONTAINED,  /* something was refused or trapped */
    REPORT_CLEAN,
};

/* The zero value is ready. */
struct report {
    /* The caller's to fill, before report_read(). */
    const char *title; /* NULL for "Network report" */
    struct series series;
    struct checks checks;
    struct strings notes;  /* paragraphs to go under the verdict */
    struct strings limits; /* what it does not prove; report_read() adds what no report does */
    bool is_proof;         /* its checks are there to show that nothing reaches DeepSeek */

    struct strings fact_names, fact_values;
    enum report_verdict verdict;
    struct text headline;
    struct text traffic; /* the figures, in sentences */
    struct strings warnings;
    struct tally tally;
    struct details details;
};

void report_add_fact(struct report *report, const char *name, const char *value);
/* Reads the logs once, and reaches the verdict. `signer` may be NULL. Fails only if a log cannot be read. */
MUST_CHECK bool report_read(struct report *report, struct signer *signer, struct error *error);
void report_free(struct report *report);

/* Each adds a whole document. */
void report_add_text(struct text *out, const struct report *report);
void report_add_markdown(struct text *out, const struct report *report);
void report_add_html(struct text *out, const struct report *report);
void report_add_json(struct text *out, const struct report *report);

#define REPORT_LIMITS_TITLE "What this report does not prove"

/* What each format but JSON says after the verdict, for a reader who knows none of our terms. */
#define REPORT_SETTING                                                                                       \
    "The work ran in a sandbox on the user's machine. The sandbox's only way to the network is a proxy: a "  \
    "program that allows or stops each connection, and logs it. This report sums up those logs. Its last "   \
    "section says what they do not prove."

/* "unverified", "clean" */
const char *report_verdict_name(enum report_verdict verdict);
