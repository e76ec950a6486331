#include "unit.h"

#include "proxy/session/session.h"

static bool ends_on_loopback(int hop, const char *address)
{
    struct session session = {.hop = hop};

    assert_true(address_parse(cursor_of(address), &session.address));
    return session_ends_on_loopback(&session);
}

static void only_a_host_on_loopback_counts_as_this_machine(void **state)
{
    assert_true(ends_on_loopback(HOP_DIRECT, "127.0.0.1"));
    assert_true(ends_on_loopback(HOP_DETOUR, "::1"));
    assert_false(ends_on_loopback(HOP_DIRECT, "192.0.2.1"));
    assert_false(ends_on_loopback(HOP_DETOUR, "10.0.0.1"));
}

static void address_that_a_gateway_translates_is_not_this_machine(void **state)
{
    assert_false(ends_on_loopback(HOP_DETOUR, "64:ff9b::7f00:1"));
    assert_false(ends_on_loopback(HOP_DIRECT, "2002:7f00:1::1"));
}

static void company_proxy_on_loopback_leads_further(void **state)
{
    assert_false(ends_on_loopback(HOP_PROXY_HTTP, "127.0.0.1"));
    assert_false(ends_on_loopback(HOP_PROXY_TUNNEL, "127.0.0.1"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_host_on_loopback_counts_as_this_machine),
        cmocka_unit_test(address_that_a_gateway_translates_is_not_this_machine),
        cmocka_unit_test(company_proxy_on_loopback_leads_further),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
