// Tensor elements of any type, in the kernel language's buffers of words.
#pragma once

#include "graph/types.h"
#include "shader/builder.h"

namespace litejet::kernels {

using shader::Coordinates;
using shader::Index;
using shader::Value;
using shader::Values;

Value load_element(shader::BufferId buffer, Type type, const Index& position, Value guard);
void store_elements(shader::BufferId buffer, Type type, const Index& first, const Values& values);
/// The value as an element of `type` would hold it.
Value cast_element(Value value, Type type);

/// The greatest number below 2^`bits` that `holds`, or zero. It must hold for all below one that it
/// holds for.
Value last_that_holds(shader::Builder& builder, const Index& bits,
                      const std::function<Value(Value)>& holds);

/// `count` variables that start at `initial`, and their current values.
std::vector<shader::Variable> variables(int64_t count, Value initial);
Values values_of(const std::vector<shader::Variable>& variables);

}  // namespace litejet::kernels
