#include "meter.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "peer.h"

static double microseconds_on(clockid_t clock)
{
    struct timespec time;

    require(clock_gettime(clock, &time) == 0, "cannot read a clock");
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

double meter_now(void)
{
    return microseconds_on(CLOCK_MONOTONIC);
}

double meter_cpu(pid_t process)
{
    clockid_t clock;

    require(clock_getcpuclockid(process, &clock) == 0, "the proxy is gone");
    return microseconds_on(clock);
}

double meter_memory(pid_t process, const char *field)
{
    char *path = format_string("/proc/%d/status", process);
    struct text status = {0};
    struct error error;

    require(file_read(path, 1 << 16, &status, &error), error.text);
    const char *line = strstr(text_string(&status), field);
    require(line, "the proxy is gone");
    double size = strtod(line + strlen(field), NULL);
    text_free(&status);
    free(path);
    return size;
}

static int compare_samples(const void *left, const void *right)
{
    double first = *(const double *)left, second = *(const double *)right;

    return (first > second) - (first < second);
}

double percentile(double *samples, size_t count, size_t percent)
{
    qsort(samples, count, sizeof *samples, compare_samples);
    return samples[(count - 1) * percent / 100];
}

void print_figure(const char *name, double value)
{
    printf("%s %.3f\n", name, value);
    fflush(stdout);
}
