#include "plan/chosen_kernel.h"

#include "shader/print.h"

namespace litejet {

ChosenKernel::ChosenKernel(const kernels::Task& task, const kernels::Schedule& schedule)
    : ChosenKernel(build(task, schedule), schedule.description, task.device) {
  estimated_cycles = schedule.estimated_cycles;
}

ChosenKernel::ChosenKernel(kernels::BuiltKernel built, std::string schedules,
                           const Capabilities& device)
    : description(std::move(schedules)) {
  source = shader::print(built.kernel, device);
  groups = built.kernel.groups;
  arguments = std::move(built.arguments);
  for (const shader::Buffer& buffer : built.kernel.buffers) {
    const size_t argument = argument_bytes.size();
    if (buffer.kind == shader::BufferKind::Output &&
        std::holds_alternative<graph::NodeId>(arguments[argument]))
      written.push_back(argument);
    if (buffer.kind != shader::BufferKind::Shared) argument_bytes.push_back(buffer.bytes);
  }
}

}  // namespace litejet
