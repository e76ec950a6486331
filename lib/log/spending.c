#include "lib/log/spending.h"

#include "lib/base/memory.h"
#include "lib/log/member.h"

static struct model_spending *find_model(struct spending *spending, struct cursor host, struct cursor model)
{
    for (size_t i = 0; i < spending->model_count; i++) {
        struct model_spending *row = &spending->models[i];

        if (i == SPENDING_MODEL_LIMIT || (cursor_equals(host, row->host) && cursor_equals(model, row->model)))
            return row;
    }
    if (spending->model_count == SPENDING_MODEL_LIMIT)
        host = model = cursor_of("");
    spending->models = grow_array(spending->models, spending->model_count, sizeof *spending->models);
    spending->models[spending->model_count] = (struct model_spending){cursor_copy(host), cursor_copy(model)};
    return &spending->models[spending->model_count++];
}

void spending_add_usage(struct spending *spending, const struct record *record)
{
    struct model_spending *row = find_model(spending, record->host, record->model);

    row->calls++;
    row->unreported += record->unreported;
    row->input += record->input_tokens;
    row->cached += record->cached_tokens;
    row->output += record->output_tokens;
    row->estimated += record->estimated_tokens;
}

void spending_add_hit(struct spending *spending, const struct record *record)
{
    for (size_t i = 0; i < spending->hit_count; i++) {
        if (cursor_equals(record->detail, spending->hits[i].text)) {
            spending->hits[i].count++;
            return;
        }
    }
    spending->hit_count += spending->hit_count < SPENDING_HIT_LIMIT;

    struct limit_hit *last = &spending->hits[spending->hit_count - 1];
    replace_string(&last->text, cursor_copy(record->detail));
    last->count = 1;
}

void limit_hit_add(struct text *text, const struct limit_hit *hit)
{
    text_add(text, hit->text);
    if (hit->count > 1)
        text_printf(text, " (%ju times)", (uintmax_t)hit->count);
}

void spending_add_models_json(const struct spending *spending, struct text *json)
{
    text_add(json, "[");
    for (size_t i = 0; i < spending->model_count; i++) {
        const struct model_spending *row = &spending->models[i];

        text_add(json, i ? ",{\"host\":" : "{\"host\":");
        text_add_json(json, cursor_of(row->host));
        text_add(json, ",\"model\":");
        text_add_json(json, cursor_of(row->model));
        member_add_number(json, "calls", row->calls);
        member_add_number(json, "input", row->input);
        member_add_number(json, "cached", row->cached);
        member_add_number(json, "output", row->output);
        member_add_number(json, "unreported", row->unreported);
        member_add_number(json, "estimated", row->estimated);
        text_add(json, "}");
    }
    text_add(json, "]");
}

void spending_add_hits_json(const struct spending *spending, struct text *json)
{
    text_add(json, "[");
    for (size_t i = 0; i < spending->hit_count; i++) {
        text_add(json, i ? ",{\"detail\":" : "{\"detail\":");
        text_add_json(json, cursor_of(spending->hits[i].text));
        member_add_number(json, "count", spending->hits[i].count);
        text_add(json, "}");
    }
    text_add(json, "]");
}

void spending_free(struct spending *spending)
{
    for (size_t i = 0; i < spending->model_count; i++) {
        free(spending->models[i].host);
        free(spending->models[i].model);
    }
    for (size_t i = 0; i < spending->hit_count; i++)
        free(spending->hits[i].text);
    free(spending->models);
    *spending = (struct spending){0};
}
