#include "delegate/delegate.h"

#include <algorithm>

#include "delegate/claim.h"
#include "delegate/partition_kernel.h"
#include "delegate/variable_homes.h"
#include "device/process.h"
#include "host/attachment.h"
#include "host/int_array.h"
#include "host/subgraphs.h"

namespace litejet {
namespace {

/// The host initialises kernels during the call that replaces nodes, and passes them no state.
struct Replacement {
  const Claim& claim;
  const std::shared_ptr<Engine>& engine;
  std::shared_ptr<Variables> variables;
  std::function<void()> on_waking;  ///< Set if the kernel is dormant
  std::vector<PartitionKernel*> kernels;
};
thread_local Replacement* replacement = nullptr;

template <typename Body>
host::Status guarded(host::Context* context, const Body& body) noexcept {
  try {
    require_unforked();
    body();
    return host::Status::Ok;
  } catch (const std::exception& error) {
    context->report_error(context, "Litejet: %s", error.what());
    return host::Status::Error;
  }
}

void* init_kernel(host::Context* context, const char* buffer, size_t /*length*/) {
  const auto& params = *reinterpret_cast<const host::DelegateParams*>(buffer);
  PartitionKernel* kernel = nullptr;
  // Older hosts cannot be told of a failure here, so a null kernel fails when it is prepared.
  guarded(context, [&] {
    import::Partition partition(replacement->claim.ops_for(params.nodes->items()),
                                host::to_vector(params.outputs));
    kernel = new PartitionKernel(replacement->engine, *context, std::move(partition),
                                 replacement->variables, replacement->on_waking);
    replacement->kernels.push_back(kernel);
  });
  return kernel;
}

void free_kernel(host::Context* /*context*/, void* kernel) {
  if (!is_forked_after_driver_use()) delete static_cast<PartitionKernel*>(kernel);
}

template <void (PartitionKernel::*step)(host::Context&)>
host::Status call_kernel(host::Context* context, host::Node* node) {
  if (node->user_data == nullptr) return host::Status::Error;
  PartitionKernel& kernel = *static_cast<PartitionKernel*>(node->user_data);
  return guarded(context, [&] {
    try {
      (kernel.*step)(*context);
    } catch (const std::exception& error) {
      kernel.engine().note_failure(error.what());
      throw;
    }
  });
}

constexpr host::Registration kRegistration{.init = init_kernel,
                                           .free = free_kernel,
                                           .prepare = call_kernel<&PartitionKernel::prepare>,
                                           .invoke = call_kernel<&PartitionKernel::invoke>,
                                           .custom_name = "TfLiteGpuDelegateV2",
                                           .version = 1};

/// Those of the interpreter. The first of its subgraphs to ask decides which the device keeps.
std::shared_ptr<Variables> variables_of(host::Context& context, Engine& engine) {
  if (auto known = host::attachment(context)) return std::static_pointer_cast<Variables>(known);
  std::shared_ptr<Variables> made =
      engine.make_variables(choose_homes(context, engine.options(), engine.device()));
  host::attach(context, made);
  return made;
}

/// A later delegate may reorder nodes that share no tensor, unless they are marked.
void mark_side_effects(host::Context& context, const std::vector<PartitionKernel*>& kernels) {
  host::for_each_node(context, [&](int, host::Node& node, const host::Registration&) {
    if (std::ranges::count(kernels, node.user_data) > 0) node.might_have_side_effect = true;
  });
}

}  // namespace

Delegate::Delegate(Options options) : engine_(std::make_shared<Engine>(std::move(options))) {
  if (engine_->options().is_dynamic) handle_.flags = host::kAllowDynamicTensors;
}

Delegate::Delegate(std::string problem)
    : engine_(std::make_shared<Engine>(Options())), problem_(std::move(problem)) {}

TfLiteDelegate* Delegate::load(const KeyValues& keys) {
  auto delegate = std::make_unique<Delegate>(read_options(nullptr, keys, true));
  delegate->engine().device();
  return delegate.release()->handle();
}

Delegate* Delegate::from(const TfLiteDelegate* handle) {
  return handle != nullptr && handle->prepare == apply ? static_cast<Delegate*>(handle->data)
                                                       : nullptr;
}

bool Delegate::note_inlining(const host::Context* subgraph,
                             std::set<const host::Context*> callees) {
  const std::lock_guard lock(inlining_);
  inlined_by_.erase(subgraph);
  if (!callees.empty()) inlined_by_[subgraph] = std::move(callees);
  return std::ranges::any_of(inlined_by_,
                             [&](const auto& caller) { return caller.second.contains(subgraph); });
}

host::Status Delegate::apply(host::Context* context, TfLiteDelegate* handle) {
  return guarded(context, [&] {
    Delegate& self = *from(handle);
    require(self.problem_.empty(), "{}", self.problem_);
    Engine& engine = *self.engine_;
    std::optional claim = Claim::make(*context, engine.options(), engine.device(), {});
    std::shared_ptr<Variables> variables;
    if (has_variables(*context, *claim)) {
      variables = variables_of(*context, engine);
      claim.emplace(Claim::make(*context, engine.options(), engine.device(), variables->homes));
      require_homes_kept(*context, *claim, variables->homes);
    }
    const auto count_claim = [&engine, context, taken = claim->ops_taken(),
                              declined = claim->declined(), partitions = claim->partitions()] {
      engine.note_claim(context, taken, declined, partitions);
    };
    Replacement current{*claim, self.engine_, variables};
    // The host offers inlined decompositions too. They are taken, since LiteRT-LM refuses a model
    // with nodes left on the CPU, but lie dormant unless some other caller runs them.
    if (self.note_inlining(context, claim->inlined())) {
      if (!claim->declined().empty()) return;
      engine.note_claim(context, 0, {}, 0);
      current.on_waking = count_claim;
    } else {
      count_claim();
      engine.bindings().note_claim(*context, claim->nodes(), engine.device());
    }

    const host::OwnedIntArray nodes = host::make_int_array(claim->nodes());
    replacement = &current;
    const host::Status status = context->replace_nodes(context, kRegistration, nodes.get(), handle);
    replacement = nullptr;
    require(status == host::Status::Ok, "the host could not replace the nodes");
    if (variables) mark_side_effects(*context, current.kernels);
    // An offer is for good, and with static shapes a resize can give its tensor to the CPU.
    if (current.on_waking || engine.buffer_host() == nullptr || !engine.options().is_dynamic)
      return;
    const std::map<int, int> users = count_users(*context);
    for (PartitionKernel* kernel : current.kernels) kernel->places().offer_buffers(*context, users);
  });
}

}  // namespace litejet
