#include "proxy/console/history.h"

void history_add(struct history *history, struct cursor line)
{
    struct history_page *page = &history->pages[history->newest % HISTORY_PAGE_LIMIT];
    struct cursor members;

    if (!cursor_take_until(&line, ",\"prev\":\"", &members))
        return;
    if (page->records.size + members.size + sizeof "}," > HISTORY_PAGE_SIZE) {
        page = &history->pages[++history->newest % HISTORY_PAGE_LIMIT];
        page->position = history->end;
        text_resize(&page->records, 0);
    }
    if (!page->records.capacity) /* growth by doubling would overshoot */
        text_reserve(&page->records, HISTORY_PAGE_SIZE - 1);
    text_add_bytes(&page->records, members);
    text_add(&page->records, "},");
    history->end = page->position + page->records.size;
}

struct cursor history_read(const struct history *history, uint64_t *position, bool *has_gap)
{
    size_t oldest = history->newest < HISTORY_PAGE_LIMIT ? 0 : history->newest - HISTORY_PAGE_LIMIT + 1;
    size_t number = history->newest;

    while (number > oldest && history->pages[number % HISTORY_PAGE_LIMIT].position > *position)
        number--;

    const struct history_page *page = &history->pages[number % HISTORY_PAGE_LIMIT];
    struct cursor records = text_cursor(&page->records);

    *has_gap = *position < page->position;
    if (!*has_gap)
        cursor_take_at_most(&records, *position - page->position);
    *position = page->position + page->records.size;
    return cursor_take_at_most(&records, records.size ? records.size - 1 : 0);
}

void history_free(struct history *history)
{
    for (size_t i = 0; i < HISTORY_PAGE_LIMIT; i++)
        text_free(&history->pages[i].records);
}
