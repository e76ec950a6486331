#include "launcher/workspace/report_check.h"

#include "lib/base/memory.h"

static void take_list(struct strings *list, const struct strings *sent, enum report_kind kind,
                      const struct scope *scope)
{
    size_t width = kind == REPORT_SETTINGS ? 3 : 1;

    for (size_t i = 0; i + width <= sent->count; i += width)
        if (path_is_normal(sent->items[i]) && (kind == REPORT_ANYWHERE || scope_holds(scope, sent->items[i])))
            strings_add_all(list, &(struct strings){sent->items + i, width});
}

void scan_report_take(struct scan_report *report, const struct message *scanned, const struct scope *scope)
{
    for (const struct report_list *list = report_lists; list < report_lists + COUNT_OF(report_lists);
         list++) {
        struct strings sent = {0};

        message_texts(scanned, list->name, &sent);
        take_list(report_list_in(report, list), &sent, list->kind, scope);
        strings_free(&sent);
    }
    strings_sort(&report->secret_files);
    strings_add_all(&report->git.trees, &scope->trees);
}

void scan_report_follow_rules(struct scan_report *report, const struct rights *rights)
{
    struct strings *settings = &report->git.settings, left = {0};

    for (size_t i = 0; i < settings->count; i++)
        if (!rights || rights_at(rights, settings->items[i], RIGHT_WRITE) & RIGHT_WRITE)
            strings_add(&left, settings->items[i]);
    strings_free(settings);
    *settings = left;
}

void scan_report_free(struct scan_report *report)
{
    for (const struct report_list *list = report_lists; list < report_lists + COUNT_OF(report_lists); list++)
        strings_free(report_list_in(report, list));
    strings_free(&report->git.trees);
}
