// A partition's variables, as further inputs and outputs of its plans.
#pragma once

#include "delegate/engine.h"

namespace litejet {

class PartitionState {
 public:
  /// `variables` may be null if the partition uses none.
  PartitionState(Engine& engine, const import::Partition& partition,
                 std::shared_ptr<Variables> variables);

  /// Works out the shapes that the next call is likely to find. False if only that call can tell.
  bool predict();
  /// Runs the initialisers that have not run. Throws if a variable cannot be read.
  void begin_call(Traffic& traffic);

  /// The shapes that either of those found.
  void add_to(Hash& key) const;
  void add_to(std::vector<import::Argument>& arguments) const;

  /// Fills the variables' entries among the places of a call.
  void place(const Plan& plan, std::span<Place> places);
  /// Call once that call has succeeded. Until then every variable has the value that it had.
  void commit(const Plan& plan, Traffic& traffic);

 private:
  struct Target {
    Variable* variable = nullptr;
    Bytes constant;  ///< Where a value that no kernel computes is put
    bool is_in_place = false;
  };

  void run_initialiser(const import::Op& op, Traffic& traffic) const;
  bool can_write_in_place(const Plan& plan, size_t output, const Variable& variable) const;
  /// Replaces `memory` unless it has the right size.
  Place place_in(std::shared_ptr<Memory>& memory, int64_t bytes) const;

  Engine& engine_;
  const import::Partition& partition_;
  const import::VariableFlow& flow_;
  std::shared_ptr<Variables> variables_;
  std::vector<Variable*> sources_;
  std::vector<Shape> shapes_;  ///< Of those
  std::vector<Target> targets_;
};

}  // namespace litejet
