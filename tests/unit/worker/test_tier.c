#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "worker/tier.h"

static void test_container_is_only_for_trusted_callers_and_wasm(void **state)
{
    (void)state;
    static const struct {
        const char *tier;
        enum caller_kind kind;
        const char *language;
        int result;
    } cases[] = {
        {"container", CALLER_ANONYMOUS, "python", -EACCES},
        {"container", CALLER_USER, "python", -EACCES},
        {"container", CALLER_USER, "wasm2", -EACCES},
        {"container", CALLER_ANONYMOUS, "wasm", 0},
        {"container", CALLER_SERVICE, "python", 0},
        {"container", CALLER_ADMIN, "c", 0},
        {"gvisor", CALLER_ANONYMOUS, "python", 0},
        {"microvm", CALLER_ANONYMOUS, "python", 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err;
        assert_int_equal(
            tier_admit(tier_find(cases[i].tier), cases[i].kind, cases[i].language, &err),
            cases[i].result);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_container_is_only_for_trusted_callers_and_wasm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
