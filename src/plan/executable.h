#pragma once

#include <list>
#include <map>
#include <mutex>

#include "base/error.h"
#include "plan/memory_layout.h"

namespace litejet {

/// Where an input or output is during one call.
struct Place {
  void* host = nullptr;
  std::optional<Buffer> buffer;  ///< In place of the host's memory
  bool is_padded = false;        ///< The rest of the tensor's last 16 bytes may be overwritten
};

/// Bytes of the model's tensors that cross between the host and the device.
struct Traffic {
  int64_t to_device = 0;
  int64_t to_host = 0;
};

/// Device memory that several plans may have in common.
struct Holdings {
  std::map<uint64_t, int64_t> allocations;  ///< Bytes, by serial
  std::map<Hash, int64_t> weights;
  int64_t mapped_bytes = 0;  ///< Host memory that kernels write in place of the device's

  int64_t all_bytes() const;
  int64_t weight_bytes() const;
};

/// The data of a call was wrong for the graph.
class FailedCheck : public Error {
 public:
  using Error::Error;
};

/// A plan on a device, with its weights.
class Executable {
 public:
  Executable(Plan plan, Device& device, Programs programs);

  /// Without the means to pack its weights, or its kernels' code.
  const Plan& plan() const { return plan_; }

  /// Does now what the first call would, if all its tensors are in host memory.
  void expect_host_memory();
  /// Takes a place for each of the graph's inputs, then each output. Throws if a check fails.
  /// False if a 16-bit float overflowed, and then only outputs on the device have changed.
  [[nodiscard]] bool run(std::span<const Place> places, Wait wait, Traffic& traffic);

  /// Runs once on zeros, and drops the results.
  void rehearse();
  /// Microseconds for each dispatch.
  std::vector<double> profile() const;
  /// Any thread may call this one.
  void add_to(Holdings& holdings) const;

 private:
  using Allocations = std::vector<std::shared_ptr<Memory>>;

  /// The plan, laid out for one set of routes.
  struct Variant {
    std::vector<Route> routes;
    Allocations scratch;  ///< Shared with other variants, where its size suits them
    std::unique_ptr<Recording> recording;
    int64_t mapped_bytes = 0;
    bool has_run = false;
  };

  /// Sets the routes and the lists of a call, and gives what will cross.
  Traffic route(std::span<const Place> places);
  Route route_of(size_t position, const Place& place) const;
  /// The one for the current routes. It is recorded if it is new.
  Variant& variant();
  std::shared_ptr<Memory> get_scratch(int64_t bytes, const Allocations& taken) const;

  Plan plan_;
  Device& device_;
  Programs programs_;
  std::vector<Share> shares_;
  std::vector<int> output_counts_;  ///< Of each slot
  std::vector<uint8_t> check_results_;
  std::vector<Route> routes_;
  std::vector<const void*> inputs_;
  std::vector<void*> outputs_;
  std::vector<Buffer> bound_;
  mutable std::mutex listing_;   ///< Guards changes to the list below against `add_to`
  std::list<Variant> variants_;  ///< The most recently used first
};

}  // namespace litejet
