#include "validation/reference.h"

namespace litejet::validation {

Answers Reference::answer(const Samples& samples, Runner::Shapes shapes) {
  const auto ask = [&](Kernels& kernels, const Kernels& others) -> Samples {
    if (kernels.has_failed) return {};
    try {
      if (!kernels.runner) {
        kernels.runner =
            std::make_unique<Runner>(model_, Setup{.uses_xnnpack = kernels.uses_xnnpack});
      }
      Samples results;
      for (const Sample& sample : samples) {
        kernels.runner->feed(sample, shapes);
        kernels.runner->run();
        results.push_back(kernels.runner->outputs());
      }
      return results;
    } catch (const Failure&) {
      if (others.has_failed) throw;
      kernels.has_failed = true;
      return {};
    }
  };
  Answers answers{.second_opinion = ask(xnnpack_, built_in_)};
  answers.golden = ask(built_in_, xnnpack_);
  if (xnnpack_.has_failed) answers.second_opinion = answers.golden;
  if (built_in_.has_failed) answers.golden = answers.second_opinion;
  return answers;
}

}  // namespace litejet::validation
