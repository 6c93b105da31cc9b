// What lies behind an entry's checksum, which no mutation would get past.
#include "cache/stored_plan.h"
#include "device/dependencies.h"
#include "device/staging.h"
#include "plan/memory_layout.h"
#include "target.h"

using namespace litejet;

namespace {

Commands lay_out(const Plan& plan, Route route) {
  std::vector<Route> routes;
  std::vector<Buffer> bound;
  for (size_t position = 0; position < plan.positions(); ++position) {
    const std::optional<size_t> slot = plan.slot_at(position);
    routes.push_back(slot ? route : Route::None);
    if (slot && route != Route::Host) bound.push_back({.bytes = plan.slots[*slot].padded_bytes()});
  }
  const std::vector<Share> shares(plan.slots.size());
  return lay_out_memory(
      plan, {routes, bound, shares, 0, [](int64_t bytes) { return Buffer{.bytes = bytes}; }});
}

}  // namespace

void fuzz(ByteView bytes) {
  const StoredPlan stored = deserialize({bytes});
  for (const Route route : {Route::Host, Route::Direct, Route::Copied}) {
    const Commands commands = lay_out(stored.plan, route);
    find_dependencies(commands.dispatches);
    for (const Region& tensor : commands.inputs)
      expect(tensor.end() <= commands.blocks.at(tensor.block).bytes);
    const Staging inputs(commands.inputs, in_pieces(commands.uploads));
    const Staging outputs(commands.outputs, commands.downloads);
  }
  const Bytes again = serialize(stored);
  expect(serialize(deserialize({again})) == again);
}
