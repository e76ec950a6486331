#include "launcher/box_config/box_request.h"

#include "lib/base/memory.h"

void box_request_add_file(struct box_request *request, const char *name, const char *content)
{
    strings_add(&request->file_names, name);
    strings_add(&request->file_contents, content);
}

void box_request_free(struct box_request *request)
{
    struct strings *lists[] = {&request->command,    &request->environment,   &request->passed,
                               &request->readable,   &request->writable,      &request->tools,
                               &request->file_names, &request->file_contents, &request->published,
                               &request->sockets,    &request->forwards};

    for (size_t i = 0; i < COUNT_OF(lists); i++)
        strings_free(lists[i]);
}
