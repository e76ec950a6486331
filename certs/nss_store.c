/* The file format is that of https://www.sqlite.org/fileformat2.html. Page 1 has the schema, page 2 is the
 * root of the one table, and each later page holds one row. */
#include "certs/nss_store.h"

#include <string.h>

#include <mbedtls/md.h>

#include "certs/der.h"
#include "certs/library.h"
#include "certs/trust_store.h"
#include "lib/base/memory.h"

enum {
    PAGE_SIZE = 4096,
    FILE_HEADER_SIZE = 100,
    CERTIFICATE_ROOM = PAGE_SIZE - 128, /* with its names again, and the row's other columns */
    INTERIOR_PAGE = 5,
    LEAF_PAGE = 13,
    SHA1_SIZE = 20,
};

/* A column is a PKCS #11 attribute in hex: class, token, private, label, issuer, serial number; then a
 * certificate's value, type, subject and id; then a trust object's hash, step-up flag and four uses. */
#define SCHEMA                                                                                               \
    "CREATE TABLE "                                                                                          \
    "nssPublic(id,a0,a1,a2,a3,a81,a82,a11,a80,a101,a102,ace5363b4,ace536360,ace536358,ace536359,ace53635a,"  \
    "ace53635b)"
#define CLASS_CERTIFICATE DER_BYTES("\0\0\0\1")
#define CLASS_TRUST DER_BYTES("\xce\x53\x43\x53")
#define TRUSTED_AS_ROOT DER_BYTES("\xce\x53\x43\x52")
#define MUST_VERIFY DER_BYTES("\xce\x53\x43\x53")

enum column_type { COLUMN_NULL = 0, COLUMN_INT16 = 2, COLUMN_BLOB = 12, COLUMN_TEXT = 13 };

struct record {
    struct text types, values;
};

static void add_u16(struct text *text, size_t number)
{
    text_add_bytes(text, (struct cursor){(char[]){(char)(number >> 8), (char)number}, 2});
}

/* Always in two bytes, which is enough for all that a page holds. */
static void add_varint(struct text *text, size_t number)
{
    add_u16(text, 0x8000 | (number >> 7) << 8 | (number & 0x7f));
}

static void add_column(struct record *record, enum column_type type, struct cursor value)
{
    add_varint(&record->types, value.size ? type + 2 * value.size : COLUMN_NULL);
    text_add_bytes(&record->values, value);
}

static void add_number(struct record *record, size_t number)
{
    add_varint(&record->types, COLUMN_INT16);
    add_u16(&record->values, number);
}

/* Fills the rest of the file's last page. `cells` are `count` of one size. */
static void add_page(struct text *file, uint8_t type, struct cursor cells, size_t count, size_t last_child)
{
    size_t start = PAGE_SIZE - cells.size, end = (file->size / PAGE_SIZE + 1) * PAGE_SIZE;

    text_add_bytes(file, (struct cursor){(char[]){(char)type, 0, 0}, 3});
    add_u16(file, count);
    add_u16(file, start);
    text_add_bytes(file, DER_BYTES("\0"));
    if (type == INTERIOR_PAGE) {
        add_u16(file, 0);
        add_u16(file, last_child);
    }
    for (size_t i = 0; i < count; i++)
        add_u16(file, start + i * (cells.size / count));

    size_t gap = end - cells.size - file->size;
    memset(text_reserve(file, gap), 0, gap);
    text_resize(file, file->size + gap);
    text_add_bytes(file, cells);
}

/* Frees the record. */
static void add_leaf(struct text *file, size_t row, struct record *record)
{
    struct text cell = {0};

    add_varint(&cell, 2 + record->types.size + record->values.size);
    add_varint(&cell, row);
    add_varint(&cell, 2 + record->types.size);
    text_add_bytes(&cell, text_cursor(&record->types));
    text_add_bytes(&cell, text_cursor(&record->values));
    add_page(file, LEAF_PAGE, text_cursor(&cell), 1, 0);
    text_free(&cell);
    text_free(&record->types);
    text_free(&record->values);
}

static void add_object(struct text *leaves, const struct cursor *attributes, size_t count)
{
    size_t row = leaves->size / PAGE_SIZE + 1;
    struct record record = {0};

    add_number(&record, row);
    for (size_t i = 0; i < count; i++)
        add_column(&record, COLUMN_BLOB, attributes[i]);
    add_leaf(leaves, row, &record);
}

/* One DER element of under 64 KB: all of it, and its content. */
static bool take_element(struct cursor *der, struct cursor *whole, struct cursor *content)
{
    struct cursor start = *der;
    uint8_t tag, size;

    return cursor_take_u8(der, &tag) && cursor_take_u8(der, &size) && size <= 0x82
        && (size < 0x80 ? cursor_take(der, size, content) : cursor_take_vector(der, size & 0x7f, content))
        && cursor_take(&start, start.size - der->size, whole);
}

static void add_root(struct text *leaves, struct cursor der)
{
    struct cursor rest = der, body, content, skipped, serial, issuer, subject;
    uint8_t hash[SHA1_SIZE];
    bool is_read = take_element(&rest, &skipped, &content) && take_element(&content, &skipped, &body)
        && (!cursor_starts_with(body, "\xa0") || take_element(&body, &skipped, &content))
        && take_element(&body, &serial, &content) && take_element(&body, &skipped, &content)
        && take_element(&body, &issuer, &content) && take_element(&body, &skipped, &content)
        && take_element(&body, &subject, &content);

    if (!is_read || der.size + serial.size + issuer.size + subject.size > CERTIFICATE_ROOM
        || mbedtls_md(mbedtls_md_info_from_type(MBEDTLS_MD_SHA1), (const uint8_t *)der.data, der.size, hash)
            != 0)
        return;

    struct cursor yes = DER_BYTES("\1"), no = DER_BYTES("\0"), label = cursor_of("root"), none = {0};
    struct cursor id = {(const char *)hash, sizeof hash};
    struct cursor certificate[] = {CLASS_CERTIFICATE,     yes,     no, label, issuer, serial, der,
                                   DER_BYTES("\0\0\0\0"), subject, id};
    struct cursor trust[] = {CLASS_TRUST, yes,        no,   label, issuer, serial,          none,
                             none,        none,       none, id,    no,     TRUSTED_AS_ROOT, MUST_VERIFY,
                             MUST_VERIFY, MUST_VERIFY};
    add_object(leaves, certificate, COUNT_OF(certificate));
    add_object(leaves, trust, COUNT_OF(trust));
}

static void add_schema(struct text *file)
{
    /* The page size, and the fixed values; then schema format 4 and UTF-8. The file's size gives the page
     * count. */
    char header[FILE_HEADER_SIZE] = "SQLite format 3\0\x10\0\1\1\0\x40\x20\x20";
    struct record table = {0};

    header[47] = 4;
    header[59] = 1;
    text_add_bytes(file, (struct cursor){header, sizeof header});
    add_column(&table, COLUMN_TEXT, cursor_of("table"));
    add_column(&table, COLUMN_TEXT, cursor_of("nssPublic"));
    add_column(&table, COLUMN_TEXT, cursor_of("nssPublic"));
    add_number(&table, 2);
    add_column(&table, COLUMN_TEXT, cursor_of(SCHEMA));
    add_leaf(file, 1, &table);
}

void nss_store_make(struct text *file, struct cursor pem)
{
    struct text leaves = {0}, children = {0}, der = {0};

    library_start();
    for (struct cursor base64;
         leaves.size / PAGE_SIZE / 2 < NSS_ROOT_LIMIT && pem_take_certificate(&pem, &base64); text_free(&der))
        if (text_add_from_base64(&der, base64))
            add_root(&leaves, text_cursor(&der));

    size_t count = leaves.size / PAGE_SIZE;
    for (size_t row = 1; row < count; row++) {
        add_u16(&children, 0);
        add_u16(&children, row + 2);
        add_varint(&children, row);
    }
    add_schema(file);
    add_page(file, INTERIOR_PAGE, text_cursor(&children), count ? count - 1 : 0, count + 2);
    text_add_bytes(file, text_cursor(&leaves));
    text_free(&children);
    text_free(&leaves);
}
