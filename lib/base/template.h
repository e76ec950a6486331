/* Text with {{NAME}} in it. */
#pragma once

#include "lib/base/text.h"

/* Adds the template, and has `fill` add what stands for each name. What that adds is not searched again. */
void template_expand(struct text *out, const char *template,
                     void (*fill)(struct text *out, struct cursor name, const void *owner),
                     const void *owner);
