#include "launcher/checks/proof/evidence.h"

#include "lib/base/memory.h"
#include "lib/log/reader.h"
#include "lib/log/source.h"

static void adopt_once(struct strings *list, char *item)
{
    if (strings_contain(list, item))
        free(item);
    else
        strings_adopt(list, item);
}

static char *request_name(struct cursor method, struct cursor host, struct cursor path)
{
    return format_string("%.*s %.*s %.*s", CURSOR_FORMAT(method), CURSOR_FORMAT(host), CURSOR_FORMAT(path));
}

void evidence_add_list(struct text *text, const struct strings *list)
{
    for (size_t i = 0; i < list->count; i++)
        text_printf(text, "%s%s", i ? ", " : "", list->items[i]);
    text_add(text, list->count ? "" : "none");
}

static char *describe_catch(const struct record *record)
{
    char *name = request_name(record->method, record->host, record->path);
    struct strings fields = {0}, headers = {0};
    struct text text = {0};

    record_list(record->fields, &fields);
    record_list(record->headers, &headers);
    text_printf(&text, "%s (%llu bytes; fields: ", name, (unsigned long long)record->body_bytes);
    evidence_add_list(&text, &fields);
    text_add(&text, "; headers: ");
    evidence_add_list(&text, &headers);
    text_add(&text, ")");
    strings_free(&headers);
    strings_free(&fields);
    free(name);
    return text_release(&text);
}

static void read_record(void *owner, const struct record *record)
{
    struct evidence *evidence = owner;
    struct strings *hosts[] = {[VERDICT_DENY] = &evidence->refused,
                               [VERDICT_TRAP] = &evidence->trapped,
                               [VERDICT_ALLOW] = &evidence->allowed};

    if (record->event == EVENT_DNS || record->event == EVENT_DIRECT)
        adopt_once(&evidence->refused,
                   record->host.size ? cursor_copy(record->host) : copy_string("(unnamed)"));
    if (record->event == EVENT_CONNECT || record->event == EVENT_REQUEST)
        adopt_once(hosts[record->verdict], cursor_copy(record->host));
    if (record->event == EVENT_CONNECT)
        adopt_once(source_named(record->source) == SOURCE_COMMAND ? &evidence->of_commands
                                                                  : &evidence->of_dsh,
                   cursor_copy(record->host));
    if (record->event == EVENT_REQUEST && record->verdict == VERDICT_ALLOW)
        adopt_once(&evidence->logged, request_name(record->method, record->host, record->path));
    if (record->event == EVENT_REQUEST && record->verdict == VERDICT_TRAP)
        adopt_once(&evidence->trap_caught, describe_catch(record));
}

static void read_requests(struct evidence *evidence)
{
    const cJSON *request;

    cJSON_ArrayForEach (request, evidence->requests) {
        struct cursor authority = cursor_of(json_string(request, "host")), host = {0};
        struct cursor target = cursor_of(json_string(request, "target")), path = {0};

        cursor_take_item(&authority, ':', &host);
        cursor_take_item(&target, '?', &path);
        adopt_once(&evidence->received, request_name(cursor_of(json_string(request, "method")), host, path));
    }
}

/* The lines that trace-hook.mjs prints. */
static void read_hook(struct evidence *evidence, const struct fakes *fakes)
{
    char *to_fakes = format_string("connection localhost:%u", fakes->port);
    const char *expected[] = {"connection proxy", "lookup localhost", to_fakes, NULL};
    struct cursor rest = text_cursor(&evidence->result.errors), line;

    while (cursor_take_item(&rest, '\n', &line)) {
        if (!cursor_skip(&line, "trace ") || cursor_starts_with(line, "environment "))
            continue;
        if (!evidence->node_version && cursor_skip(&line, "node "))
            evidence->node_version = cursor_copy(line);
        else if (cursor_skip(&line, "request "))
            adopt_once(&evidence->hooked, cursor_copy(line));
        else if (!cursor_is_among(line, expected))
            adopt_once(&evidence->unexpected, cursor_copy(line));
    }
    free(to_fakes);
}

bool evidence_gather(struct evidence *evidence, const struct fakes *fakes, int earlier, struct error *error)
{
    evidence->requests = fakes_received(fakes, error);
    if (!evidence->requests)
        return false;
    while (earlier--)
        cJSON_DeleteItemFromArray(evidence->requests, 0);
    read_requests(evidence);
    read_hook(evidence, fakes);
    return reader_read(evidence->result.log, &(struct reader_hooks){read_record}, evidence, error);
}

void evidence_free(struct evidence *evidence)
{
    struct strings *lists[] = {&evidence->logged,     &evidence->allowed,     &evidence->refused,
                               &evidence->trapped,    &evidence->trap_caught, &evidence->received,
                               &evidence->hooked,     &evidence->unexpected,  &evidence->of_dsh,
                               &evidence->of_commands};

    for (size_t i = 0; i < COUNT_OF(lists); i++)
        strings_free(lists[i]);
    free(evidence->node_version);
    cJSON_Delete(evidence->requests);
    run_result_free(&evidence->result);
}
