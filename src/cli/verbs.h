// The command's verbs. Each returns its answer as JSON, which `render` can turn into tables.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "cli/arguments.h"

namespace litejet::cli {

/// Sets "ok" to false for a verdict that is no fault of the command's.
using Verb = void(const Arguments& arguments, nlohmann::ordered_json& answer);

Verb devices, run, inspect, bench, validate, choose, embed;

/// For what a verb has to say before its answer.
void print(const std::string& lines);
void print_answer(const Arguments& arguments, const nlohmann::ordered_json& answer);

/// Prints the answer or the failure, and returns the exit status.
int perform(Verb* verb, const Arguments& arguments);

}  // namespace litejet::cli
