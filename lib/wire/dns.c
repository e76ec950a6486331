#include "lib/wire/dns.h"

#include <ctype.h>
#include <stdio.h>

#include "lib/base/memory.h"

enum { FLAG_ANSWER = 0x8000, FLAGS_OPCODE = 0x7800, FLAGS_RECURSION = 0x0180 };
enum { LABEL_LIMIT = 63, NAME_LIMIT = 255, CLASS_INTERNET = 1, POINTER_TO_QUESTION = 0xc00c };

static size_t write_label(char *text, struct cursor label)
{
    size_t size = 0;

    for (uint8_t byte; cursor_take_u8(&label, &byte);) {
        if (isalnum(byte) || byte == '-' || byte == '_')
            text[size++] = (char)tolower(byte);
        else
            size += snprintf(text + size, sizeof "\\255", "\\%03u", byte);
    }
    return size;
}

static bool take_name(struct cursor *message, char text[DNS_NAME_TEXT_SIZE])
{
    size_t size = 0, start = message->size;
    struct cursor label;

    while (cursor_take_vector(message, 1, &label) && label.size <= LABEL_LIMIT
           && start - message->size <= NAME_LIMIT) {
        if (!label.size) {
            text[size] = '\0';
            return true;
        }
        if (size)
            text[size++] = '.';
        size += write_label(text + size, label);
    }
    return false;
}

bool dns_parse_question(struct cursor message, struct dns_question *question)
{
    struct cursor other_counts;
    uint16_t flags, count, class;

    if (!cursor_take_u16(&message, &question->id) || !cursor_take_u16(&message, &flags)
        || (flags & (FLAG_ANSWER | FLAGS_OPCODE)) || !cursor_take_u16(&message, &count) || count != 1
        || !cursor_take(&message, 6, &other_counts))
        return false;
    question->section = message;
    if (!take_name(&message, question->name) || !cursor_take_u16(&message, &question->type)
        || !cursor_take_u16(&message, &class))
        return false;
    question->section.size -= message.size;
    return true;
}

static void add_fields(struct text *message, const uint16_t *fields, size_t count)
{
    for (size_t i = 0; i < count; i++)
        text_add_bytes(message, (struct cursor){(char[]){(char)(fields[i] >> 8), (char)fields[i]}, 2});
}

void dns_add_answer(struct text *message, const struct dns_question *question, struct cursor address)
{
    const uint16_t header[] = {question->id, FLAG_ANSWER | FLAGS_RECURSION, 1, address.size > 0, 0, 0};
    const uint16_t record[] = {POINTER_TO_QUESTION, DNS_TYPE_A, CLASS_INTERNET, 0, 0, address.size};

    add_fields(message, header, COUNT_OF(header));
    text_add_bytes(message, question->section);
    if (address.size) {
        add_fields(message, record, COUNT_OF(record));
        text_add_bytes(message, address);
    }
}
