// What the verbs share: the model, the delegate, and messages along the way.
#pragma once

#include "cli/arguments.h"
#include "validation/runner.h"

namespace litejet::cli {

using namespace validation;

/// A line on standard error.
void note(const std::string& message);
/// On a terminal, a line that the next one replaces.
void show_progress(const std::string& message);
void note_software_device();

/// With --signature, a model that has only that one.
Model load_model(const Arguments& arguments);

/// The delegate's keys that the flags give.
std::string keys_of(const Arguments& arguments);
/// A software device is admitted if there is no other, unless the flags say otherwise.
Setup gpu_setup(const Arguments& arguments);

}  // namespace litejet::cli
