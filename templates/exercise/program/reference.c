/* A whole program, with the same command line as the learner's. */
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 3 || atoi(argv[1]) < 1 || atoi(argv[2]) < 1) {
        fputs("usage: N DIVISOR, both above 0\n", stderr);
        return 2;
    }
    printf("%d\n", atoi(argv[1]) / atoi(argv[2]));
    return 0;
}
