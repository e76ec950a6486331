#pragma once

typedef struct _acl *acl_t;

acl_t acl_init(int count);
int acl_set_fd(int fd, acl_t acl);
int acl_free(void *object);
