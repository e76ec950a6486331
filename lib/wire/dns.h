/* A DNS question and the answer to it, RFC 1035 section 4.1. */
#pragma once

#include "lib/base/text.h"

enum { DNS_TYPE_A = 1, DNS_NAME_TEXT_SIZE = 4 * 255 + 1 };

struct dns_question {
    uint16_t id, type;
    char name[DNS_NAME_TEXT_SIZE]; /* in lower case, with no trailing dot; an odd byte is written \DDD */
    struct cursor section;         /* the question as it came */
};

/* Fails for an answer, and for anything but one question with an uncompressed name. */
bool dns_parse_question(struct cursor message, struct dns_question *question);
/* An answer that nobody may cache. `address` is four bytes, or empty for an answer with no record. */
void dns_add_answer(struct text *message, const struct dns_question *question, struct cursor address);
