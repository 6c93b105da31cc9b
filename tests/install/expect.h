#ifndef LITEJET_TESTS_INSTALL_EXPECT_H_
#define LITEJET_TESTS_INSTALL_EXPECT_H_

#include <stdio.h>
#include <stdlib.h>

/* Unlike assert, it holds in a release build too. */
#define EXPECT(condition)                                             \
  do {                                                                \
    if (!(condition)) {                                               \
      fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
      exit(EXIT_FAILURE);                                             \
    }                                                                 \
  } while (0)

#endif
