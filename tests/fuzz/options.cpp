#include "delegate/options.h"

#include "target.h"

void fuzz(litejet::ByteView bytes) {
  const litejet::Options options =
      litejet::read_options(nullptr, litejet::parse_keys(litejet::characters_of(bytes)), true);
  expect(options.max_partitions > 0 && name_of(options.plan.precision) != nullptr);
}
