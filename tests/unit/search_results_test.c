#include "unit.h"

#include <string.h>

#include "lib/base/memory.h"
#include "lib/policy/page_url.h"
#include "lib/policy/query_echo.h"
#include "proxy/inspect/research.h"

static struct url parts_of(const char *text)
{
    struct url url;

    assert_true(url_parse(cursor_of(text), &url, NULL));
    return url;
}

static struct search_result *find(const struct search_results *results, const char *text)
{
    struct url url = parts_of(text);

    return search_results_find(results, url.is_https, &url.endpoint, url.rest);
}

static bool learn(struct search_results *results, const char *url)
{
    char *reply = format_string("{\"web\": {\"results\": [7, {\"url\": \"%s\"}]}}", url);
    size_t before = results->added;

    search_results_learn(results, cursor_of(reply), &(struct strings){0});
    free(reply);
    return results->added > before;
}

/* Most are from RFC 3986 section 5.4. */
static void references_resolve_as_in_a_browser(void **state)
{
    static const char *const rows[][2] = {
        {"g", "http://a.example/b/c/g"},
        {"./g/", "http://a.example/b/c/g/"},
        {"/g", "http://a.example/g"},
        {"//G.example:80", "http://g.example/"},
        {"?y", "http://a.example/b/c/d;p?y"},
        {"#s", "http://a.example/b/c/d;p?q"},
        {"..", "http://a.example/b/"},
        {"../../../g?y/../x#s", "http://a.example/g?y/../x"},
        {"HTTPS://b.example?x", "https://b.example/?x"},
        {"/a b\r\nX: \xc3\xa9", "http://a.example/a%20b%0D%0AX:%20%C3%A9"},
        {"ftp://b.example/", NULL},
        {"https://me@b.example/", NULL},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char *resolved = page_url_resolve("http://a.example/b/c/d;p?q", cursor_of(rows[i][0]));

        assert_string_equal(resolved ? resolved : "none", rows[i][1] ? rows[i][1] : "none");
        free(resolved);
    }
}

static void a_resolved_url_is_plain_and_resolves_to_itself(void **state)
{
    static const char *const pieces[] = {"/",   "..", ".", "?",  "#",    "%",
                                         "%2e", "a",  " ", "\n", "\xff", "//b.example"};
    uint64_t seed = 1;

    for (int round = 0; round < 5000; round++) {
        struct text reference = {0};

        for (size_t count = choose(&seed, 8); count > 0; count--)
            text_add(&reference, pieces[choose(&seed, COUNT_OF(pieces))]);

        char *once = page_url_resolve("https://a.example/b/c", text_cursor(&reference));
        char *twice = page_url_resolve(NULL, cursor_of(once));
        if (once) {
            assert_string_equal(once, twice);
            assert_null(strpbrk(once, " \n#\xff"));
        }
        free(twice);
        free(once);
        text_free(&reference);
    }
}

static void a_url_that_is_made_from_the_query_is_told_from_a_good_result(void **state)
{
    static const struct {
        const char *query, *url;
        bool echoes;
    } rows[] = {
        {"hunter.EVIL.example", "https://hunter.evil.example/index.html", true},
        {"site:evil.example a", "https://www.evil.example/a", true},
        {"x.\xc3\xa9vil.example", "https://x.xn--vil-9la.example/", true},
        {"weather the launch code", "https://w.example/Weather%20the+launch-code", true},
        {"en-de hunter", "https://t.example/?text=Hunter", true},
        {"define a1b2c3d4", "https://d.example/wiki/A1B2C3D4", true},
        {"define correcthorsebattery", "https://correcthorsebattery.d.example/", true},
        {"python asyncio gather", "https://docs.python.org/3/library/asyncio-task.html", false},
        {"how to reverse a list in python", "https://qa.example/3940128/how-do-i-reverse-a-list-in-python",
         false},
        {"node.js 24 streams", "https://nodejs.org/docs/v24/stream.html?hl=en", false},
        {"airlock", "https://en.wikipedia.org/wiki/Airlock", false},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct url url = parts_of(rows[i].url);

        if (url_echoes_query(&url, cursor_of(rows[i].query)) != rows[i].echoes)
            assert_string_equal(rows[i].query, rows[i].url);
    }
}

static void only_ordinary_sites_are_kept(void **state)
{
    static const char *const refused[] = {"http://localhost/",       "http://10.0.0.1/",
                                          "https://a.example:8443/", "http://wiki.internal/",
                                          "https://deepseek.ai/",    "/relative"};
    struct search_results results = {0};

    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(learn(&results, refused[i]));
    assert_true(learn(&results, "https://a.example/100%"));
    assert_non_null(find(&results, "https://A.example:443/100%25"));
    assert_null(
        search_results_follow(&results, find(&results, "https://a.example/100%"), cursor_of(refused[1])));
    search_results_free(&results);
}

static void the_oldest_result_makes_room(void **state)
{
    struct search_results results = {0};
    struct url oldest = parts_of("https://0.example/");

    for (int i = 0; i <= SEARCH_RESULT_LIMIT; i++) {
        char *url = format_string("https://%d.example/", i);

        assert_int_equal(search_results_are_on(&results, &oldest.endpoint), i > 0);
        assert_true(learn(&results, url));
        free(url);
    }
    assert_false(search_results_are_on(&results, &oldest.endpoint));
    assert_null(find(&results, "https://0.example/"));
    assert_non_null(find(&results, "https://1.example/"));
    search_results_free(&results);
}

static void long_urls_and_long_chains_end(void **state)
{
    struct search_results results = {0};
    char *longest = format_string("https://a.example/%0*d", PAGE_URL_LIMIT - 18, 0),
         *over = format_string("%s0", longest);
    char *url = copy_string(longest);

    assert_false(learn(&results, over));
    assert_true(learn(&results, longest));
    for (int i = 0; url; i++) {
        char *next = format_string("/%d", i);

        replace_string(&url, search_results_follow(&results, find(&results, url), cursor_of(next)));
        free(next);
    }
    assert_int_equal(results.added, 1 + REDIRECT_LIMIT);
    free(over);
    free(longest);
    search_results_free(&results);
}

static int spend_all(struct search_results *results, const char *url)
{
    int count = 0;

    while (search_results_spend(results, find(results, url)))
        count++;
    return count;
}

static void fetches_are_few_for_a_page_and_bounded_for_a_run(void **state)
{
    struct search_results results = {0};

    learn(&results, "https://a.example/");
    assert_int_equal(spend_all(&results, "https://a.example/"), FETCHES_OF_RESULT_LIMIT);
    learn(&results, "https://a.example/");
    assert_int_equal(spend_all(&results, "https://a.example/"), 0);
    for (int at_once = 1; at_once <= 2; at_once++) {
        for (int i = 0; i < at_once; i++)
            free(search_results_follow(&results, find(&results, "https://a.example/"), cursor_of("/moved")));
        assert_int_equal(spend_all(&results, "https://a.example/moved"), at_once);
    }

    int total = FETCHES_OF_RESULT_LIMIT + 3;
    for (int i = 0; i < FETCHES_OF_RUN_LIMIT; i++) {
        char *url = format_string("https://%d.example/", i);

        learn(&results, url);
        total += spend_all(&results, url);
        free(url);
    }
    assert_int_equal(total, FETCHES_OF_RUN_LIMIT);
    search_results_free(&results);
}

/* Returns how many are learned from a reply of 100 results, the first of which has an echo of "hunter". */
static size_t search(enum source source, const char *resource, const char *body, unsigned status, int padding)
{
    struct server *server = allocate(sizeof *server);
    struct session session = {server, .target = parts_of("https://s.example").endpoint, .from = {source}};
    struct text reply = {0};

    server->settings.search = "https://s.example/search";
    text_printf(&reply, "%*s{\"results\": [{\"url\": \"https://a.example/?q=hunter\"}", padding, "");
    for (int i = 1; i < 100; i++)
        text_printf(&reply, ", {\"url\": \"https://a.example/%d\"}", i);
    text_add(&reply, "]}");

    struct research *research = research_begin_search(&session, &(struct http_head){0}, cursor_of(resource));
    research_read_request(research, cursor_of(body));
    research_read_response(research, &(struct http_head){.status = status});
    research_read_reply(research, text_cursor(&reply), true);
    research_end(research);

    size_t count = server->search_results.added;
    search_results_free(&server->search_results);
    text_free(&reply);
    free(server);
    return count;
}

static void only_a_search_of_dsh_s_that_we_can_read_teaches(void **state)
{
    char *long_query = format_string("/search?q=%*s", SEARCH_REQUEST_LIMIT, "");

    assert_int_equal(search(SOURCE_DSH, "/search?q=x", "", 200, 0), RESULTS_OF_REPLY_LIMIT);
    assert_int_equal(search(SOURCE_DSH, "/search?q=x&lang=h%75nter", "", 200, 0), RESULTS_OF_REPLY_LIMIT - 1);
    assert_int_equal(search(SOURCE_DSH, "/search", "{\"query\": \"hunter\"}", 200, 0),
                     RESULTS_OF_REPLY_LIMIT - 1);
    assert_int_equal(search(SOURCE_DSH, "/search", "q=hunter", 200, 0), 0);
    assert_int_equal(search(SOURCE_DSH, "/search?q=%00hunter", "", 200, 0), 0);
    assert_int_equal(search(SOURCE_DSH, "/search?&&&&&&&&&&&&&&&&&&&&&&&&&&&&&&&&q", "", 200, 0), 0);
    assert_int_equal(search(SOURCE_DSH, long_query, "", 200, 0), 0);
    assert_int_equal(search(SOURCE_DSH, "/search?q=x", "", 200, SEARCH_REPLY_LIMIT), 0);
    assert_int_equal(search(SOURCE_DSH, "/search?q=x", "", 302, 0), 0);
    assert_int_equal(search(SOURCE_DSH, "/chat/completions", "", 200, 0), 0);
    assert_int_equal(search(SOURCE_COMMAND, "/search?q=x", "", 200, 0), 0);
    free(long_query);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(references_resolve_as_in_a_browser),
        cmocka_unit_test(a_resolved_url_is_plain_and_resolves_to_itself),
        cmocka_unit_test(a_url_that_is_made_from_the_query_is_told_from_a_good_result),
        cmocka_unit_test(only_ordinary_sites_are_kept),
        cmocka_unit_test(the_oldest_result_makes_room),
        cmocka_unit_test(long_urls_and_long_chains_end),
        cmocka_unit_test(fetches_are_few_for_a_page_and_bounded_for_a_run),
        cmocka_unit_test(only_a_search_of_dsh_s_that_we_can_read_teaches),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
