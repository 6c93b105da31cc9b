// What the threads of a work group compute together.
#pragma once

#include "shader/builder.h"

namespace litejet::shader {

/// A work group whose thread t is member t / `lanes` of lane t % `lanes`. The members of a lane
/// share one job, and their number is a power of two.
struct Team {
  int64_t lanes = 1;
  int64_t members = 1;
};

/// The value of the thread whose place in the subgroup differs by the bits of `mask`. Needs
/// subgroups.
Value shuffle(Value value, int64_t mask);

/// Combines a value over each `count` neighbouring threads of a subgroup, a power of two.
Value over_neighbours(ScalarOp op, Value value, int64_t count);

/// Combines each of `values` over the members of a lane. Every member gets the results.
Values reduce_over_team(ScalarOp op, Values values, Team team);

struct Scanned {
  Values before;  ///< Over the earlier members of the lane
  Values total;
};
Scanned scan_over_team(ScalarOp op, Value identity, const Values& values, Team team);

/// Sums each of `values` over the members of a lane, and has the first member `use` the results.
void sum_into_first_member(Values values, Team team, const std::function<void(const Values&)>& use);

/// The shared memory that these need, at most, for `words` words a thread.
constexpr int64_t team_shared_bytes(Team team, int64_t words) {
  return team.members > 1 ? team.lanes * team.members * words * 4 : 0;
}

/// `sums` += A * B over a subgroup of 32. Needs `matrix_tiles`.
///
/// With g = thread / 4 and t = thread % 4, a thread holds word t (`a[0]`, `a[1]`) and word t + 4
/// (`a[2]`, `a[3]`) of rows g and g + 8; words t and t + 4 of column g; and the sums of columns 2t
/// and 2t + 1 for row g, then for row g + 8.
void matrix_fma(MatrixType type, std::span<const Variable> sums, std::span<const Value> a,
                std::span<const Value> b);

}  // namespace litejet::shader
