#include "lib/wire/http_head.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "lib/base/memory.h"

/* RFC 9110 section 5.6.2. */
static bool is_token_byte(uint8_t byte)
{
    return isalnum(byte) || (byte && strchr("-!#$%&'*+.^_`|~", byte));
}

static bool is_target_byte(uint8_t byte)
{
    return byte > ' ' && byte != 0x7f;
}

static bool is_value_byte(uint8_t byte)
{
    return is_target_byte(byte) || byte == ' ' || byte == '\t';
}

static bool take_word(struct cursor *line, bool (*accepts)(uint8_t), const char *separator,
                      struct cursor *word)
{
    *word = cursor_take_while(line, accepts);
    return word->size && cursor_skip(line, separator);
}

static bool take_version(struct cursor *line, struct http_head *head)
{
    head->is_version_1_0 = cursor_skip(line, "HTTP/1.0");
    return head->is_version_1_0 || cursor_skip(line, "HTTP/1.1");
}

/* RFC 9112 section 3. */
static bool read_request_line(struct cursor line, struct http_head *head)
{
    return take_word(&line, is_token_byte, " ", &head->method)
        && take_word(&line, is_target_byte, " ", &head->target) && take_version(&line, head)
        && cursor_is_empty(&line);
}

/* RFC 9112 section 4. */
static bool read_status_line(struct cursor line, struct http_head *head)
{
    struct cursor digits;
    uint64_t status = 0;
    bool is_valid = take_version(&line, head) && cursor_skip(&line, " ") && cursor_take(&line, 3, &digits)
        && cursor_to_number(digits, 10, 999, &status) && status >= 100
        && (cursor_is_empty(&line) || cursor_skip(&line, " "));

    head->status = status;
    head->reason = line;
    return is_valid;
}

/* RFC 9112 section 5. A folded line has no name, and so fails. */
static bool read_header(struct cursor line, struct http_header *header)
{
    bool is_valid = take_word(&line, is_token_byte, ":", &header->name);

    header->value = cursor_trim(line);
    return is_valid;
}

static enum parse_result refuse(enum parse_result result, const char *cause, struct error *error)
{
    fail(error, "%s", cause);
    return result;
}

static enum parse_result parse_head(struct cursor input,
                                    bool (*read_first_line)(struct cursor, struct http_head *),
                                    struct http_head *head, struct error *error)
{
    struct cursor rest = cursor_take_at_most(&input, HTTP_HEAD_LIMIT);
    size_t available = rest.size;

    memset(head, 0, offsetof(struct http_head, headers));
    cursor_skip(&rest, "\r\n"); /* RFC 9112 section 2.2 */
    for (bool is_first = true;; is_first = false) {
        struct cursor line = cursor_take_while(&rest, is_value_byte);

        if (cursor_is_empty(&rest) || cursor_equals(rest, "\r"))
            return available < HTTP_HEAD_LIMIT
                ? PARSE_INCOMPLETE
                : refuse(PARSE_TOO_LARGE, "the head is larger than 64 KiB", error);
        if (!cursor_skip(&rest, "\r\n"))
            return refuse(PARSE_MALFORMED,
                          "the head holds a control code, or a line that does not end in CRLF", error);
        if (is_first) {
            if (!read_first_line(line, head))
                return refuse(PARSE_MALFORMED, "the first line is not HTTP/1.1", error);
        } else if (cursor_is_empty(&line)) {
            head->size = available - rest.size;
            return PARSE_DONE;
        } else if (head->count == HTTP_HEADER_LIMIT) {
            return refuse(PARSE_TOO_LARGE, "the head has more than 128 headers", error);
        } else if (!read_header(line, &head->headers[head->count++])) {
            return refuse(PARSE_MALFORMED, "a header is not of the form NAME: VALUE", error);
        }
    }
}

enum parse_result http_parse_request(struct cursor input, struct http_head *head, struct error *error)
{
    return parse_head(input, read_request_line, head, error);
}

enum parse_result http_parse_response(struct cursor input, struct http_head *head, struct error *error)
{
    return parse_head(input, read_status_line, head, error);
}

const struct cursor *http_head_find(const struct http_head *head, const char *name)
{
    for (size_t i = 0; i < head->count; i++)
        if (cursor_equals_any_case(head->headers[i].name, name))
            return &head->headers[i].value;
    return NULL;
}

size_t http_head_count(const struct http_head *head, const char *name)
{
    size_t count = 0;

    for (size_t i = 0; i < head->count; i++)
        count += cursor_equals_any_case(head->headers[i].name, name);
    return count;
}

bool http_head_lists(const struct http_head *head, const char *name, struct cursor token)
{
    for (size_t i = 0; i < head->count; i++) {
        struct cursor list = head->headers[i].value, item;

        if (!cursor_equals_any_case(head->headers[i].name, name))
            continue;
        while (cursor_take_item(&list, ',', &item)) {
            item = cursor_trim(item);
            if (item.size == token.size && strncasecmp(item.data, token.data, token.size) == 0)
                return true;
        }
    }
    return false;
}

static void remove_header(struct http_head *head, size_t index)
{
    memmove(&head->headers[index], &head->headers[index + 1],
            (--head->count - index) * sizeof head->headers[0]);
}

void http_head_remove(struct http_head *head, const char *name)
{
    for (size_t i = head->count; i-- > 0;)
        if (cursor_equals_any_case(head->headers[i].name, name))
            remove_header(head, i);
}

void http_head_remove_if(struct http_head *head, bool (*is_unwanted)(struct cursor name))
{
    for (size_t i = head->count; i-- > 0;)
        if (is_unwanted(head->headers[i].name))
            remove_header(head, i);
}

void http_head_set(struct http_head *head, const char *name, struct cursor value)
{
    http_head_remove(head, name);
    if (head->count == COUNT_OF(head->headers))
        abort(); /* Only our own code adds headers, and few. */
    head->headers[head->count++] = (struct http_header){cursor_of(name), value};
}
