// Runs dispatches and their loops from the host.
#pragma once

#include "device/device.h"

namespace litejet {

/// Every dispatch that is a kernel, in the order of a run in which each loop takes one step.
std::vector<const Dispatch*> kernels_of(const std::vector<Dispatch>& dispatches);

/// Long work is submitted in pieces, between which a GPU can draw, and its watchdog starts anew.
class Piece {
 public:
  /// Whether a new piece starts with this kernel. Call it for each in turn.
  bool is_ended_by(const Dispatch& kernel);

 private:
  double cycles_ = 0;
};

/// A recording that starts its kernels one by one.
class Replayer : public Recording {
 protected:
  /// Has started the last kernel when it returns.
  void replay(const std::vector<Dispatch>& dispatches, const Call& call) {
    piece_ = {};
    replay(dispatches, 0, call);
  }

 private:
  /// Gives the number of the next kernel.
  size_t replay(const std::vector<Dispatch>& dispatches, size_t kernel, const Call& call);

  /// By its position in `kernels_of`.
  virtual void launch(size_t kernel) = 0;
  /// Hands the device all that has been launched.
  virtual void end_piece() = 0;
  /// Waits for all that has been launched.
  virtual uint8_t read_first_byte(const Region& region, Wait wait) = 0;

  Piece piece_;
};

}  // namespace litejet
