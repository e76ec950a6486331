/* gcov saves its counts at exit(). These save them too where a process ends, or becomes another, without it.
 */

void __gcov_dump(void);
_Noreturn void __real__exit(int status);
int __real_execve(const char *path, char *const words[], char *const environment[]);

_Noreturn void __wrap__exit(int status)
{
    __gcov_dump();
    __real__exit(status);
}

int __wrap_execve(const char *path, char *const words[], char *const environment[])
{
    __gcov_dump();
    return __real_execve(path, words, environment);
}
