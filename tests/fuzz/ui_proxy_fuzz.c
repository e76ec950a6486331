/* No request gets through the UI proxy without a secret, and no response keeps a header that makes a
 * browser act. */
#include <stdlib.h>

#include "proxy/ui_proxy/admission.h"
#include "proxy/ui_proxy/response_headers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct origin_port port = {"http://127.0.0.1:3080", "TOKEN", "TICKET", "session=COOKIE"};
    struct cursor input = {(const char *)data, size};
    struct http_head head;

    if (http_parse_request(input, &head, NULL) == PARSE_DONE) {
        bool has_token = cursor_contains(head.target, port.token);

        if (admission_to_page(&port, &head) >= ADMIT_TO_PAGE && !has_token
            && !cursor_contains(head.target, port.ticket))
            abort();
        if (admission_to_dsh(&port, &head) >= ADMIT_TO_PAGE && !has_token
            && !cursor_contains(input, port.cookie))
            abort();
    }
    if (http_parse_response(input, &head, NULL) == PARSE_DONE) {
        response_headers_apply(&head, "policy");
        if (http_head_find(&head, "location") || http_head_find(&head, "set-cookie")
            || http_head_count(&head, "content-security-policy") != (head.count > 0))
            abort();
    }
    return 0;
}
