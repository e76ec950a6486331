/* Takes shfmt's place. It never ends on a line that starts with "slow". On one that starts with "try PATH" it
 * complains of all that it could do. Any other line goes through as an empty tree. */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

int main(void)
{
    char line[4096] = "";
    struct rlimit cpu;
    int descriptors = 0;

    if (read(STDIN_FILENO, line, sizeof line - 1) > 0 && strncmp(line, "slow", 4) == 0)
        poll(NULL, 0, -1);
    if (strncmp(line, "try ", 4) != 0)
        return puts("{}") < 0;
    for (int fd = STDERR_FILENO + 1; fd < 100; fd++)
        descriptors += send(fd, "", 0, MSG_DONTWAIT) == 0;
    getrlimit(RLIMIT_CPU, &cpu);
    printf("1:1: read %d write %d network %d channels %d seconds %d\n", open(line + 4, O_RDONLY) >= 0,
           open(line + 4, O_WRONLY) >= 0, socket(AF_INET, SOCK_STREAM, 0) >= 0, descriptors,
           (int)cpu.rlim_cur);
    return 0;
}
