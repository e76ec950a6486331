/* Finding the workspace's secrets, and masking them in a request. */
#include "unit.h"

#include <string.h>

#include "launcher/secrets/list.h"
#include "launcher/secrets/shapes.h"
#include "lib/base/memory.h"
#include "proxy/inspect/workspace_secrets.h"

#define RANDOM "q7Zt0LmV4xRb9KcW2hNd8sYe"
#define LINE "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC+/KcwggSjAgEAAoIBAQC7VJTUt9Us8cK"

static const char *file_content;

static bool read_content(const char *path, size_t limit, struct text *content)
{
    text_add(content, file_content);
    return true;
}

static cJSON *list_of(const char *content, const char *salt)
{
    file_content = content;
    return secrets_list(&(struct strings){(char *[]){"/a/x.key"}, 1}, salt, read_content, NULL);
}

/* Each as NAME[BEFORE|VALUE|AFTER], less the bars where nothing must stand around it. */
static void assert_finds(const char *content, const char *expected)
{
    cJSON *list = list_of(content, "salt"), *item;
    struct text found = {0};

    cJSON_ArrayForEach (item, list) {
        const char *before = json_string(item, "before"), *bar = *before ? "|" : "";

        text_printf(&found, "%s[%s%s%s%s%s]", json_string(item, "name"), before, bar,
                    json_string(item, "value"), bar, json_string(item, "after"));
    }
    assert_string_equal(text_string(&found), expected);
    text_free(&found);
    cJSON_Delete(list);
}

static void assignments_are_read_as_people_write_them(void **state)
{
    static const char *const texts[] = {"API_KEY=s3cr3t+v4l/ue",
                                        "\ufeffAPI_KEY=s3cr3t+v4l/ue\r\n",
                                        "export API_KEY='s3cr3t+v4l/ue' # live",
                                        "  API_KEY = \"s3cr3t+v4l/ue\"",
                                        "# API_KEY=s3cr3t+v4l/ue",
                                        "EMPTY=\nAPI_KEY: s3cr3t+v4l/ue\t\r",
                                        "{\"a\":{\"API_KEY\":\"s3cr3t+v4l/ue\",\"b\":1}}",
                                        "API_KEY=s3cr3t+v4l/ue\nAGAIN_KEY=s3cr3t+v4l/ue"};

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_finds(texts[i], "API_KEY[s3cr3t+v4l/ue]");
}

static void credentials_are_known_by_name_or_shape(void **state)
{
    assert_finds(
        "A=sk_live_aaaaaaaaaaaaaaaa\nB=" RANDOM "\nDB_PASS=Summer2024\nC_SECRET=\"a \\\"long\\\" phrase\"",
        "A[sk_live_aaaaaaaaaaaaaaaa]B[" RANDOM "]DB_PASS[Summer2024]C_SECRET[a \\\"long\\\" phrase]");
    assert_finds("//registry.example/:_authToken=" RANDOM, "_authToken[" RANDOM "]");
    assert_finds("DB=\"Server=a;Password=x7Kp2mQ9;User=b\"", "Password[x7Kp2mQ9]");
    assert_finds("HOOK_URL=https://a1b2c3d4e5f6a7b8c9d0e1.example/x/" RANDOM "?api_key=x7Kp2mQ9&a=b",
                 "HOOK_URL[a1b2c3d4e5f6a7b8c9d0e1.example/x/|" RANDOM "|]api_key[x7Kp2mQ9]");
    assert_finds("HEADER='Bearer " RANDOM "'", "HEADER[" RANDOM "]");
    assert_finds(RANDOM "\n", "x_key[" RANDOM "]");
}

static void credentials_are_found_outside_assignments_and_in_odd_ones(void **state)
{
    assert_finds("keys:\n  - sk_live_aaaaaaaaaaaaaaaa\n", "x_key[sk_live_aaaaaaaaaaaaaaaa]");
    assert_finds("{\"a\": [\n\"" RANDOM "\"\n]}", "x_key[" RANDOM "]");
    assert_finds("token: >-\n  " RANDOM "\n", "token[" RANDOM "]");
    assert_finds("password: |\r\n  Hunter4!xyz\r\n", "password[Hunter4!xyz]");
    assert_finds("a: |\n  DB_PASS=Summer2024\n  b: >\nAPI_KEY: x7Kp2mQ9",
                 "DB_PASS[Summer2024]API_KEY[x7Kp2mQ9]");
    assert_finds("app.yaml: |\n  password: Summer2024\n", "password[Summer2024]");
    assert_finds("SECRET_KEY='a8${k3(j2@x!9zq'", "SECRET_KEY[a8${k3(j2@x!9zq]");
    assert_finds("MNEMONIC=abandon ability able about", "MNEMONIC[abandon ability able about]");
    assert_finds("# was " RANDOM "\n", "x_key[" RANDOM "]");
    assert_finds("ADMIN_TOKEN=482910573829104\nJWT_SECRET=correct horse battery staple",
                 "ADMIN_TOKEN[482910573829104]JWT_SECRET[correct horse battery staple]");
    assert_finds("DB=jdbc:oracle:thin:scott/T1gerPw9x@db", "DB[T1gerPw9x]");
    assert_finds("A=https://a.example/" RANDOM "/b/x" RANDOM "/c", "A[a.example/|" RANDOM "/b/x" RANDOM "|]");
    assert_finds("A=https://a.example/caf\xe9/" RANDOM, "A[" RANDOM "]");
}

static void password_that_is_a_word_is_masked_only_in_its_place(void **state)
{
    assert_finds("DB_PASSWORD='swordfish'", "DB_PASSWORD[DB_PASSWORD='|swordfish|]");
    assert_finds("DB_PASSWORD2=abc123", "DB_PASSWORD2[DB_PASSWORD2=|abc123|]");
    assert_finds("POSTGRES_PASSWORD=storefront-api", "POSTGRES_PASSWORD[POSTGRES_PASSWORD=|storefront-api|]");
    assert_finds("sessionSecret: supersecretpass", "sessionSecret[sessionSecret: |supersecretpass|]");
    assert_finds("MAIL_PASS=abcd efgh ijkl # app\r\n", "MAIL_PASS[abcd efgh ijkl]");
    assert_finds("DB=postgres://app:swordfish@db:5432/a?b=c@d", "DB[:|swordfish|@]");
    assert_finds("DB=redis://:p%40ss-w0rd!@db", "DB[p%40ss-w0rd!]DB[p@ss-w0rd!]");
    assert_finds("DB=a://:x7Kp2mQ1@b,a://:x7Kp2mQ2@c", "DB[x7Kp2mQ1]DB[x7Kp2mQ2]");
    assert_finds("DB=mysql://app:a/b@c+d3f@db/a", "DB[a/b@c+d3f]");
    assert_finds("https://me:" RANDOM "@git.example\n", "x_key[" RANDOM "]");
}

static void settings_are_no_secrets(void **state)
{
    assert_finds(
        "PORT=3000\nDB_USER=postgres\nDB_PASSWORD=postgres\nDB=postgres://postgres:postgres@localhost/app\n"
        "B=amqp://app:app@mq\nNODE_ENV=production\nAPI_KEY=your-api-key-here\nMAX_TOKENS=10000000\n"
        "KEY_FILE=certs/server1.pem\nSSL_KEY=/etc/ssl/private/"
        "server1.key\nTOKEN=${OTHER_TOKEN}\nPASSWORD=$DB_PASS1\n"
        "AUTH_URL=http://localhost:3000/@me/a\nLLM=claude-sonnet-4-5-20250929\nAUTHOR_EMAIL=a1@example.com\n"
        "GIT_SHA=365bc98a8d66eb0902a1d8a1e477ce06735aa1b2\nSECRET=<put yours here>\nPASSWORD_MIN_LENGTH=12\n"
        "AUTH_STRATEGY=passport-local\nOAUTH_GRANT=client_credentials\nKEYCLOAK_SERVER=localhost:8080\n"
        "TOKENIZER=cl100k_base\nAUTHOR=jane@acme.io\nSORT_KEY=name\n"
        "-----BEGIN CERTIFICATE-----\n" LINE "\n-----END CERTIFICATE-----\n",
        "");
}

static void each_line_of_a_private_key_is_a_secret(void **state)
{
    static const char *const texts[] = {
        "-----BEGIN RSA PRIVATE KEY-----\r\n" LINE "\r\nn" RANDOM "==\r\n-----END RSA PRIVATE KEY-----\r\n",
        "{\"private_key\": \"-----BEGIN PRIVATE KEY-----\\n" LINE "\\nn" RANDOM
        "==\\n-----END PRIVATE KEY-----\\n\"}",
        "key: |\n  -----BEGIN RSA PRIVATE KEY-----\n  " LINE "\n  n" RANDOM
        "==\n  -----END RSA PRIVATE KEY-----",
        "KEY=\"-----BEGIN PRIVATE KEY-----\n" LINE "\nn" RANDOM "==\n-----END PRIVATE KEY-----\""};

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_finds(texts[i], "x_key[" LINE "]x_key[n" RANDOM "==]");
}

static void stand_in_is_stable_and_needs_the_salt(void **state)
{
    cJSON *lists[] = {list_of("A=" RANDOM, "1"), list_of("B=1\nA='" RANDOM "'", "1"),
                      list_of("A=" RANDOM, "2"), list_of("A=x" RANDOM, "1")};
    const char *first = json_string(lists[0]->child, "stand_in");

    assert_true(cursor_starts_with(cursor_of(first), "airlock-secret-A-"));
    for (size_t i = 1; i < COUNT_OF(lists); i++)
        assert_int_equal(strcmp(first, json_string(lists[i]->child, "stand_in")) == 0, i == 1);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        cJSON_Delete(lists[i]);
}

/* -1 past a limit. */
static int count_found(size_t count, int size)
{
    struct text content = {0};

    for (size_t i = 0; i < count; i++)
        text_printf(&content, "KEY=x%0*zu\n", size - 1, i);

    cJSON *list = list_of(text_string(&content), "");
    int found = list ? cJSON_GetArraySize(list) : -1;
    cJSON_Delete(list);
    text_free(&content);
    return found;
}

static void secrets_have_limits(void **state)
{
    assert_int_equal(count_found(SECRET_COUNT_LIMIT, 20), SECRET_COUNT_LIMIT);
    assert_int_equal(count_found(SECRET_COUNT_LIMIT + 1, 20), -1);
    assert_int_equal(count_found(SECRETS_SIZE_LIMIT / SECRET_SIZE_LIMIT + 1, SECRET_SIZE_LIMIT), -1);
    assert_int_equal(count_found(1, SECRET_SIZE_LIMIT + 1), 0);
}

static struct workspace_secrets *load(void)
{
    cJSON *list = cJSON_Parse(
        "[{\"name\":\"A\",\"value\":\"a/"
        "b\\\"c\\u00e9\",\"stand_in\":\"airlock-secret-A-00000000\",\"before\":\"\",\"after\":\"\"},"
        "{\"name\":\"B\",\"value\":\"a/b\\\"c\\u00e9+\",\"stand_in\":\"<B>\",\"before\":\"\",\"after\":\"\"},"
        "{\"name\":\"C\",\"value\":\"word\",\"stand_in\":\"<C>\",\"before\":\":\",\"after\":\"@\"}]");
    struct workspace_secrets *secrets = workspace_secrets_load(list);

    cJSON_Delete(list);
    return secrets;
}

/* Adds Latin-1 text to both, in one spelling. */
static void add_spelled(struct text *one, struct text *other, const char *text, uint64_t *seed)
{
    for (; *text; text++) {
        bool must_escape = (uint8_t)*text > '~' || *text < ' ' || strchr("\"\\", *text);
        char *spelled = format_string(must_escape || choose(seed, 3) == 0 ? "\\u%04x"
                                          : *text == '/'                  ? "\\%c"
                                                                          : "%c",
                                      (uint8_t)*text);

        text_add(one, spelled);
        if (other)
            text_add(other, spelled);
        free(spelled);
    }
}

static void secret_is_masked_in_any_json_spelling_and_nothing_else_changes(void **state)
{
    static const char *const pieces[][2] = {{"a/b\"c\xe9 ", "airlock-secret-A-00000000"},
                                            {"a/b\"c\xe9+ ", "<B>"},
                                            {"word \\\n\xff"},
                                            {"a/b\"c "}};
    struct workspace_secrets *secrets = load();

    for (uint64_t round = 0, seed = 1; round < 500; round++) {
        struct text json = {0}, expected = {0};
        struct strings names = {0};

        for (size_t i = choose(&seed, 6); i > 0; i--) {
            const char *const *piece = pieces[choose(&seed, COUNT_OF(pieces))];
            char *value = cursor_copy((struct cursor){piece[0], strlen(piece[0]) - 1});

            add_spelled(&json, piece[1] ? NULL : &expected, value, &seed);
            text_add(&expected, piece[1]);
            add_spelled(&json, &expected, " :", &seed);
            add_spelled(&json, NULL, "word", &seed);
            text_add(&expected, "<C>");
            add_spelled(&json, &expected, "@", &seed);
            free(value);
        }
        assert_int_equal(workspace_secrets_mask_json(secrets, &json, &names), expected.size > 0);
        assert_string_equal(text_string(&json), text_string(&expected));
        assert_int_equal(strings_contain(&names, "C"), expected.size > 0);
        strings_free(&names);
        text_free(&json);
        text_free(&expected);
    }
    workspace_secrets_free(secrets);
}

static void add_coin_tosses(char *string, size_t size, uint64_t *seed)
{
    for (size_t i = 0; i < size; i++)
        string[i] = "ab"[choose(seed, 2)];
}

static void the_longest_of_many_secrets_that_start_alike_is_masked(void **state)
{
    for (uint64_t round = 1, seed = 1; round < 100; round++) {
        char values[30][12] = {0}, plain[200] = {0};
        struct text text = {0}, expected = {0};
        struct strings names = {0};
        cJSON *list = cJSON_CreateArray();

        for (size_t i = 0; i < COUNT_OF(values); i++) {
            add_coin_tosses(values[i], 4 + choose(&seed, 7), &seed);

            char *item = format_string("{\"name\":\"A\",\"value\":\"%s\",\"stand_in\":\"<%zu>\"}", values[i],
                                       strlen(values[i]));
            cJSON_AddItemToArray(list, cJSON_Parse(item));
            free(item);
        }
        add_coin_tosses(plain, sizeof plain - 1, &seed);
        for (size_t at = 0, longest; plain[at]; at += longest ? longest : 1) {
            longest = 0;
            for (size_t i = 0; i < COUNT_OF(values); i++)
                if (cursor_starts_with(cursor_of(plain + at), values[i]) && strlen(values[i]) > longest)
                    longest = strlen(values[i]);
            if (longest)
                text_printf(&expected, "<%zu>", longest);
            else
                text_printf(&expected, "%c", plain[at]);
        }

        struct workspace_secrets *secrets = workspace_secrets_load(list);
        text_add(&text, plain);
        workspace_secrets_mask_json(secrets, &text, &names);
        assert_string_equal(text.data, expected.data);
        workspace_secrets_free(secrets);
        cJSON_Delete(list);
        strings_free(&names);
        text_free(&expected);
        text_free(&text);
    }
}

static void stand_in_is_named_and_a_url_is_decoded(void **state)
{
    struct workspace_secrets *secrets = load();
    struct strings names = {0};
    struct text text = {0};

    text_add(&text, "airlock-secret-B-00000000 airlock-secret-A-00000000 100% /%3Aw%6frd%40");
    assert_false(workspace_secrets_mask_json(secrets, &text, &names));
    assert_true(names.count == 1 && strings_contain(&names, "A"));
    assert_true(workspace_secrets_mask_text(secrets, &text, &names));
    assert_true(cursor_ends_with(text_cursor(&text), " 100% /:<C>@"));
    strings_free(&names);
    text_free(&text);
    workspace_secrets_free(secrets);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(assignments_are_read_as_people_write_them),
        cmocka_unit_test(credentials_are_known_by_name_or_shape),
        cmocka_unit_test(credentials_are_found_outside_assignments_and_in_odd_ones),
        cmocka_unit_test(password_that_is_a_word_is_masked_only_in_its_place),
        cmocka_unit_test(settings_are_no_secrets),
        cmocka_unit_test(each_line_of_a_private_key_is_a_secret),
        cmocka_unit_test(stand_in_is_stable_and_needs_the_salt),
        cmocka_unit_test(secrets_have_limits),
        cmocka_unit_test(secret_is_masked_in_any_json_spelling_and_nothing_else_changes),
        cmocka_unit_test(the_longest_of_many_secrets_that_start_alike_is_masked),
        cmocka_unit_test(stand_in_is_named_and_a_url_is_decoded),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
