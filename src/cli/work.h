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

Model load_model(const Arguments& arguments);
/// Throws if `path` leads to a file that the verb reads.
void require_not_an_input(const Arguments& arguments, const std::string& path);
/// It replaces `path` whole, or not at all, and never one of the verb's inputs.
void write_file(const Arguments& arguments, const std::string& path, ByteView bytes);

/// The delegate's keys that the flags give.
std::string keys_of(const Arguments& arguments);
/// A software device is admitted if there is no other, unless the flags say otherwise.
Setup gpu_setup(const Arguments& arguments);

}  // namespace litejet::cli
