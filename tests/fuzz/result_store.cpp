#include "target.h"
#include "validation/store.h"

using namespace litejet::validation;

void fuzz(litejet::ByteView bytes) {
  for (const Record& record : parse_store(litejet::characters_of(bytes))) {
    const std::string line = write_record(record);
    const std::optional<Record> again = parse_record(line);
    expect(again && write_record(*again) == line);
  }
}
