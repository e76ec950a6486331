#include "lib/log/wording.h"

#include <inttypes.h>

#include "lib/base/memory.h"

#define ROW_FORMAT "%-19s  %-7s %5s  %-7s  %-32s  %s"

enum { HTTPS_PORT = 443, SHORT_HASH = 12 };

void wording_add_size(struct text *text, uint64_t bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    double size = (double)bytes;
    size_t unit = 0;

    for (; size >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        size /= 1000;
    text_printf(text, "%.*f %s", unit && size < 9.95, size, units[unit]);
}

void wording_add_duration(struct text *text, uint64_t ms)
{
    static const struct {
        uint64_t ms, below;
        const char *name;
    } units[] = {
        {1, 1000, "ms"}, {1000, 120, "s"}, {60000, 120, "min"}, {3600000, 48, "h"}, {86400000, 0, "days"}};
    size_t unit = 0;

    while (units[unit].below && ms / units[unit].ms >= units[unit].below)
        unit++;

    double amount = (double)ms / (double)units[unit].ms;
    text_printf(text, "%.*f %s", amount < 9.95 && ms % units[unit].ms, amount, units[unit].name);
}

void wording_add_number(struct text *text, uint64_t number)
{
    if (number < 1000) {
        text_add_number(text, number);
    } else {
        wording_add_number(text, number / 1000);
        text_printf(text, ",%03" PRIu64, number % 1000);
    }
}

void wording_add_count(struct text *text, uint64_t count, const char *noun)
{
    wording_add_number(text, count);
    text_printf(text, " %s%s", noun, count == 1 ? "" : "s");
}

void wording_add_target(struct text *text, struct cursor host, uint64_t port)
{
    bool has_port = port && port != HTTPS_PORT;
    bool has_brackets = has_port && cursor_contains(host, ":");

    text_add(text, has_brackets ? "[" : "");
    text_add_bytes(text, host.size ? host : cursor_of("(unnamed)"));
    text_add(text, has_brackets ? "]" : "");
    if (has_port)
        text_printf(text, ":%" PRIu64, port);
}

void wording_add_host(struct text *text, const struct tally_row *row)
{
    wording_add_target(text, cursor_of(row->is_rest ? "(other hosts)" : row->host), row->port);
}

void wording_add_list(struct text *text, const struct strings *items)
{
    for (size_t i = 0; i < items->count; i++) {
        text_add(text, i ? ", " : "");
        text_add(text, items->items[i]);
    }
}

void wording_add_time(struct text *text, struct cursor time)
{
    struct cursor date;

    /* A time in any form but the log's own is shown as it is. */
    if (cursor_ends_with(time, "Z") && cursor_take_until(&time, "T", &date)) {
        text_add_bytes(text, date);
        text_add(text, " ");
        time = cursor_take_at_most(&time, sizeof "09:30:00" - 1);
    }
    text_add_bytes(text, time);
}

void wording_add_answer(struct text *text, struct cursor answer)
{
    static const char *const causes[][2] = {
        {"deny", "the user said no"},           {"timeout", "no answer in time"},
        {"unasked", "asking was off"},          {"flood", "too many questions"},
        {"too_long", "too long to show whole"},
    };

    text_add(text, record_answer_grants(answer) ? "granted " : "refused: ");
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (cursor_equals(answer, causes[i][0]))
            answer = cursor_of(causes[i][1]);
    text_add_bytes(text, answer);
}

void wording_add_deepseek_doubt(struct text *text, const struct tally *tally)
{
    wording_add_count(text, tally->may_reach_deepseek, "request");
    text_add(text, " to ");
    wording_add_list(text, &tally->deepseek_hosts);
    text_add(text, " asked for a DeepSeek model, and may have been passed on to DeepSeek");
}

static struct text *next_phrase(struct text *phrases, const char *label)
{
    text_add(phrases, phrases->size ? "; " : "");
    text_add(phrases, label);
    return phrases;
}

static void add_phrase(struct text *phrases, const char *label, struct cursor value)
{
    if (value.size)
        text_add_bytes(next_phrase(phrases, label), value);
}

static void add_own_phrases(struct text *phrases, const struct record *record)
{
    if (record->event == EVENT_START) {
        text_add_number(next_phrase(phrases, "run "), record->run);
        if (record->part > 1)
            text_add_number(next_phrase(phrases, "part "), record->part);
    } else if (record->event == EVENT_CLOSE) {
        wording_add_size(next_phrase(phrases, "sent "), record->sent);
        wording_add_size(next_phrase(phrases, "received "), record->received);
        wording_add_duration(next_phrase(phrases, ""), record->ms);
    } else if (record->status) {
        text_add_number(next_phrase(phrases, "status "), record->status);
    } else if (record->continues) {
        text_add_number(next_phrase(phrases, "continues "), record->continues);
    } else if (record->event == EVENT_OMITTED) {
        wording_add_number(phrases, record->count);
        text_printf(phrases, " more %.*s", CURSOR_FORMAT(record->of));
    } else if (record->action.size) {
        /* The answer comes first, where no subject can stand in for it. */
        wording_add_answer(phrases, record->answer);
        add_phrase(phrases, "", record->action);
        if (record->subject.size)
            text_printf(phrases, " %.*s", CURSOR_FORMAT(record->subject));
    } else if (record->event == EVENT_ASK) {
        add_phrase(phrases, "answered ", record->answer);
    } else if (record->method.size) {
        text_printf(phrases, "%.*s %.*s", CURSOR_FORMAT(record->method), CURSOR_FORMAT(record->path));
    }
}

static void add_list_phrase(struct text *phrases, const char *label, struct cursor list)
{
    struct strings items = {0};

    record_list(list, &items);
    if (items.count)
        wording_add_list(next_phrase(phrases, label), &items);
    strings_free(&items);
}

/* What a record says beyond its time, event, id, verdict and host. */
static void add_record_detail(struct text *text, const struct record *record)
{
    struct text phrases = {0};
    struct cursor rules = record->rules;

    add_own_phrases(&phrases, record);
    if (record->verdict != VERDICT_ALLOW)
        add_phrase(&phrases, "", record->reason);
    if (record->event == EVENT_CONNECT)
        add_phrase(&phrases, "rule ", record->rule);

    const struct {
        const char *label;
        struct cursor value;
    } labelled[] = {
        {"from ", record->source},
        {"named by ", record->via},
        {"asked for ", record->asked},
        {"alias of ", record->alias},
        {"at ", record->address},
        {"", record->protocol},
        {"project ", record->project},
        {"workspace ", record->workspace},
        {"allowlist ", record->allowlist},
        {"ssh agent ", record->ssh_agent},
        {"model ", record->model},
        {"key ", record->key},
        {"through ", record->company_proxy},
        {"rules ", cursor_take_at_most(&rules, SHORT_HASH)},
        {"continues in ", record->next},
        {"", record->detail},
        {"failed: ", record->failure},
    };
    for (size_t i = 0; i < COUNT_OF(labelled); i++)
        add_phrase(&phrases, labelled[i].label, labelled[i].value);
    if (record->event == EVENT_USAGE && !record->unreported) {
        wording_add_count(next_phrase(&phrases, "input "), record->input_tokens, "token");
        wording_add_count(next_phrase(&phrases, "output "), record->output_tokens, "token");
    }
    if (record->body_bytes)
        wording_add_size(next_phrase(&phrases, "body "), record->body_bytes);
    if (record->verdict != VERDICT_ALLOW)
        add_list_phrase(&phrases, "fields ", record->fields);
    add_list_phrase(&phrases, "sockets ", record->sockets);
    add_list_phrase(&phrases, "other models ", record->models);
    add_list_phrase(&phrases, "withheld ", record->secrets);
    if (record->local_servers)
        next_phrase(&phrases, "with local servers");
    if (record->may_reach_deepseek)
        next_phrase(&phrases, "may reach DeepSeek");
    if (record->lost)
        wording_add_count(next_phrase(&phrases, "could not write "), record->lost, "earlier record");
    text_add_bytes(text, text_cursor(&phrases));
    text_free(&phrases);
}

void wording_add_heading(struct text *text)
{
    text_printf(text, ROW_FORMAT "\n", "TIME (UTC)", "EVENT", "ID", "VERDICT", "HOST", "DETAIL");
}

void wording_add_row(struct text *text, const struct record *record)
{
    enum { TIME, EVENT, ID, VERDICT, HOST, DETAIL, ROW, PARTS };
    struct text parts[PARTS] = {0};

    wording_add_time(&parts[TIME], record->time);
    text_add_bytes(&parts[EVENT], record->event_name);
    if (record->id)
        text_add_number(&parts[ID], record->id);
    text_add_bytes(&parts[VERDICT], record->verdict_name);
    if (record->host.size || record->port || record->verdict_name.size)
        wording_add_target(&parts[HOST], record->host, record->port);
    add_record_detail(&parts[DETAIL], record);
    text_printf(&parts[ROW], ROW_FORMAT, text_string(&parts[TIME]), text_string(&parts[EVENT]),
                text_string(&parts[ID]), text_string(&parts[VERDICT]), text_string(&parts[HOST]),
                text_string(&parts[DETAIL]));
    text_add_printable(text, cursor_trim(text_cursor(&parts[ROW])));
    text_add(text, "\n");
    for (size_t i = 0; i < PARTS; i++)
        text_free(&parts[i]);
}
