/* What is left to the helpers that read what a box has written. */
#include "unit.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "launcher/dsh/document.h"
#include "lib/process/helper.h"
#include "scratch_paths.h"

/* Lists what it can do, beginning with the file that the reading names. */
static cJSON *read_own_rights(const struct reading *reading, struct error *error)
{
    struct sockaddr_in loopback = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    cJSON *rights = cJSON_CreateObject();

    cJSON_AddBoolToObject(rights, "read", open(reading->name, O_RDONLY) >= 0);
    cJSON_AddBoolToObject(rights, "write", open(reading->name, O_WRONLY) >= 0);
    cJSON_AddBoolToObject(rights, "network",
                          bind(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *)&loopback, sizeof loopback)
                              == 0);
    return rights;
}

static void assert_prints_as(cJSON *value, const char *expected)
{
    char *json = cJSON_PrintUnformatted(value);

    assert_non_null(json);
    assert_string_equal(json, expected);
    free(json);
    cJSON_Delete(value);
}

static void a_reader_has_no_file_and_no_network(void **state)
{
    char *path = format_string("%s/private", paths.boundary.user_home);

    assert_true(file_replace(path, cursor_of("x"), 0600, NULL));
    assert_prints_as(read_own_rights(&(struct reading){path}, NULL),
                     "{\"read\":true,\"write\":true,\"network\":true}");
    assert_prints_as(document_ask(&paths, read_own_rights, &(struct reading){path}, NULL),
                     "{\"read\":false,\"write\":false,\"network\":false}");
    free(path);
}

static bool open_file(void *path, struct text *answer, struct error *error)
{
    text_add(answer, open(path, O_RDONLY) >= 0 ? "opened" : "refused");
    return true;
}

static void a_parser_has_no_file(void **state)
{
    char *path = format_string("%s/private", paths.boundary.user_home);
    struct text answer = {0};

    assert_true(file_replace(path, cursor_of("x"), 0600, NULL));
    assert_true(helper_parse(open_file, path, paths.boundary.user_home, &answer, NULL));
    assert_string_equal(answer.data, "refused");
    text_free(&answer);
    free(path);
}

static bool list_limiter_s_rights(void *path, struct text *answer, struct error *error)
{
    char *json = cJSON_PrintUnformatted(read_own_rights(&(struct reading){path}, NULL));

    text_add(answer, json);
    execl("/bin/sh", "sh", "-c", ":", NULL);
    return true;
}

static void nor_has_the_limiter_and_it_starts_no_program(void **state)
{
    char *path = format_string("%s/private", paths.boundary.user_home);
    struct confinement confinement = {paths.boundary.user_home, .watches_processes = true};
    struct text answer = {0};

    assert_true(file_replace(path, cursor_of("x"), 0600, NULL));
    assert_true(helper_do(&(struct helper_job){list_limiter_s_rights, path, &confinement}, &answer, NULL));
    assert_string_equal(text_string(&answer), "{\"read\":false,\"write\":false,\"network\":false}");
    text_free(&answer);
    free(path);
}

static cJSON *end_early(const struct reading *reading, struct error *error)
{
    _exit(0);
}

static void a_reader_that_ends_early_gives_nothing(void **state)
{
    struct error error;

    assert_null(document_ask(&paths, end_early, &(struct reading){"test"}, &error));
    assert_string_equal(error.text, "a helper process ended early; try again");
}

static cJSON *give_a_name_twice(const struct reading *reading, struct error *error)
{
    return cJSON_Parse("{\"baseURL\":\"a\",\"baseURL\":\"b\"}");
}

static void an_answer_that_could_be_read_in_two_ways_is_refused(void **state)
{
    assert_null(document_ask(&paths, give_a_name_twice, &(struct reading){"test"}, NULL));
}

static void values_come_back_as_they_were_read(void **state)
{
    assert_prints_as(document_ask(&paths, read_yaml,
                                  &(struct reading){"test", cursor_of("a: {base64: YQ==}\nb: 0.1")}, NULL),
                     "{\"a\":{\"base64\":\"YQ==\"},\"b\":0.1}");
    assert_prints_as(
        document_ask(&paths, read_assignments, &(struct reading){"test", cursor_of("A=caf\xe9")}, NULL),
        "{\"A\":\"\xef\xbf\xbd\"}");
}

static bool print_control_codes(void *owner, struct text *answer, struct error *error)
{
    return fwrite("a\tb\x1b[2J\r\0\nc", 1, 11, stderr) == 11;
}

static void what_a_job_prints_arrives_as_text(void **state)
{
    char *printed = NULL;
    size_t size;
    FILE *out = open_memstream(&printed, &size);

    assert_true(helper_do(
        &(struct helper_job){print_control_codes, NULL, &(struct confinement){0}, .out = out}, NULL, NULL));
    fclose(out);
    assert_string_equal(printed, "a\tb\\x1b[2J\\x0d\\x00\nc");
    free(printed);
}

static void a_link_to_a_tree_is_not_followed_to_delete_it(void **state)
{
    char *link = format_string("%s/link", paths.boundary.workspace);

    assert_false(path_remove_tree(link));
    assert_true(path_remove_tree(paths.boundary.workspace));
    assert_int_equal(access("private", F_OK), 0);
    free(link);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reader_has_no_file_and_no_network),
        cmocka_unit_test(a_parser_has_no_file),
        cmocka_unit_test(nor_has_the_limiter_and_it_starts_no_program),
        cmocka_unit_test(a_reader_that_ends_early_gives_nothing),
        cmocka_unit_test(an_answer_that_could_be_read_in_two_ways_is_refused),
        cmocka_unit_test(values_come_back_as_they_were_read),
        cmocka_unit_test(what_a_job_prints_arrives_as_text),
        cmocka_unit_test(a_link_to_a_tree_is_not_followed_to_delete_it),
    };

    return cmocka_run_group_tests(tests, make_paths, remove_paths);
}
