#include "lib/log/verify.h"

#include <inttypes.h>

#include "lib/log/chain.h"
#include "lib/log/lines.h"
#include "lib/log/reader.h"

#define RECORD "record %" PRIu64

struct checking {
    struct signer *signer;
    struct verification *result;
    struct record record;
    uint64_t line; /* its number, which is also that of its record */
    bool is_sealed;
};

const char *integrity_name(enum integrity integrity)
{
    static const char *const names[] = {"broken", "unsealed", "sealed"};

    return names[integrity];
}

static bool is_lower_hex(uint8_t byte)
{
    return (byte >= '0' && byte <= '9') || (byte >= 'a' && byte <= 'f');
}

/* Nothing but the signature itself may lie outside what is signed. */
static bool seal_holds(struct signer *signer, struct cursor line)
{
    struct cursor message, digits;
    struct text signature = {0};
    uint64_t byte;

    if (!cursor_take_until(&line, CHAIN_SIGNATURE, &message))
        return false;

    struct cursor hex = cursor_take_while(&line, is_lower_hex);
    while (cursor_take(&hex, 2, &digits) && cursor_to_number(digits, 16, UINT8_MAX, &byte))
        text_add_bytes(&signature, (struct cursor){&(char){(char)byte}, 1});

    bool holds = !hex.size && cursor_equals(line, "\"}")
        && signer_has_signed(signer, message, text_cursor(&signature));
    text_free(&signature);
    return holds;
}

static bool check_seal(struct checking *checking, struct error *flaw)
{
    checking->is_sealed = true;
    if (!checking->signer)
        return fail(flaw, "the seal, " RECORD ", cannot be checked: this machine has no key; give --key FILE",
                    checking->line);
    return seal_holds(checking->signer, checking->record.line)
        || fail(flaw,
                "the signature in " RECORD " is not by this key: the log was rewritten, or comes from "
                "another machine, whose key --key FILE names",
                checking->line);
}

/* What an editor or git does to a file. */
static bool check_bytes(struct cursor line, struct error *flaw)
{
    if (line.size && line.data[line.size - 1] == '\r')
        return fail(flaw, "its line ends were changed to CRLF; take a fresh copy, as a binary file");
    if (line.size && line.data[0] != '{' && cursor_starts_with(line, BYTE_ORDER_MARK))
        return fail(flaw, "a byte order mark was added; take a fresh copy, as a binary file");
    return true;
}

static bool check_order(struct checking *checking, bool is_linked, struct error *flaw)
{
    uint64_t line = checking->line, seq = checking->record.seq;

    if (seq == line)
        return true;
    if (is_linked || seq == 0)
        return fail(flaw, RECORD " was changed or added: its number is wrong", line);
    if (seq > line)
        return fail(flaw, RECORD " was removed or moved: " RECORD " stands in its place", line, seq);
    if (seq + 1 == line)
        checking->result->first_bad = seq;
    return fail(flaw, "a line was added or moved: line %" PRIu64 " holds a second " RECORD, line, seq);
}

static bool check_record(struct checking *checking, struct error *flaw)
{
    const struct record *record = &checking->record;
    uint64_t line = checking->line;
    bool continues_a_file = line == 1 && record->part > 1;
    bool is_linked = continues_a_file || cursor_equals(record->prev, checking->result->last_hash);

    if (!check_order(checking, is_linked, flaw))
        return false;
    if ((line == 1) != (record->event == EVENT_START) || (line == 1 && !is_linked))
        return fail(flaw, RECORD " was changed: a log has one start, which is its first record", line);
    if (!is_linked) {
        checking->result->first_bad = line - 1;
        return fail(flaw, RECORD " was changed, or else the hash of it in " RECORD, line - 1, line);
    }
    return (record->event != EVENT_STOP && !record->signature.size) || check_seal(checking, flaw);
}

static bool check_line(struct checking *checking, struct cursor line, enum line_result kind, bool is_record)
{
    struct error *flaw = &checking->result->finding;

    if (checking->is_sealed)
        return fail(flaw, "line %" PRIu64 " was added after the seal", checking->line);
    if (kind == LINE_END && (checking->line > 1 || cursor_starts_with(line, "{")))
        return fail(flaw, "intact up to " RECORD ", not sealed: it is cut off within " RECORD "%s",
                    checking->line - 1, checking->line, is_record ? ", which lacks its newline" : "");
    if (!check_bytes(line, flaw))
        return false;
    if (!is_record)
        return fail(flaw, RECORD " was changed or added: it is not one line of JSON in UTF-8, with an event",
                    checking->line);
    return check_record(checking, flaw);
}

static void take_line(struct checking *checking, struct cursor line, enum line_result kind, bool is_record)
{
    struct verification *result = checking->result;

    if (!result->first_bad && !check_line(checking, line, kind, is_record) && !result->first_bad)
        result->first_bad = checking->line;
    digest_hex(line, result->last_hash);
    result->records += is_record;
}

static void conclude(struct checking *checking)
{
    struct verification *result = checking->result;

    if (result->first_bad)
        return;
    if (!result->records) {
        fail(&result->finding, "it is empty");
    } else if (checking->is_sealed) {
        result->integrity = INTEGRITY_SEALED;
        fail(&result->finding, "intact and sealed, %" PRIu64 " records", result->records);
    } else {
        result->integrity = INTEGRITY_UNSEALED;
        fail(&result->finding,
             "intact up to " RECORD
             ", not sealed: its proxy is running or was killed, or its end was cut off",
             result->records);
    }
}

bool verify_file(const char *path, struct signer *signer, void (*on_record)(void *, const struct record *),
                 void *owner, struct verification *result, struct error *error)
{
    struct checking checking = {signer, result};
    struct lines *lines = lines_open(path, error);
    enum line_result kind = lines ? LINE_WHOLE : LINE_FAILED;
    struct cursor line;

    *result = (struct verification){.last_hash = CHAIN_ORIGIN};
    while (kind == LINE_WHOLE) {
        kind = lines_next(lines, &line, error);
        if (kind == LINE_FAILED || (kind == LINE_END && !line.size))
            break;
        checking.line++;

        bool is_record = reader_parse_line(&checking.record, line);
        if (is_record && checking.line == 1 && !reader_knows_format(path, &checking.record, error))
            kind = LINE_FAILED;
        take_line(&checking, line, kind, is_record);
        if (is_record && on_record)
            on_record(owner, &checking.record);
    }
    conclude(&checking);
    record_free(&checking.record);
    lines_close(lines);
    return kind != LINE_FAILED;
}
