#include "validation/one_signature.h"

#include <algorithm>

#include "base/error.h"
#include "runtime/model_editor.h"
#include "validation/embedded.h"

namespace litejet::validation {

Model with_one_signature(const Model& model, const std::string& key) {
  const auto signatures = runtime::items(model.root().signatures());
  std::vector<std::string> keys;
  for (const schema::Signature* each : signatures)
    keys.push_back(flatbuffers::GetString(each->key()));
  const auto found = std::ranges::find(keys, key);
  require(found != keys.end(), "the model has no signature '{}'; it has {}", key,
          keys.empty() ? "none" : join(keys));
  const schema::Signature& chosen = *signatures[found - keys.begin()];

  runtime::ModelEditor editor(model);
  // A delegate would plan the other signatures too.
  for (const schema::Signature* each : signatures) editor.clear_subgraph(each->subgraph());
  if (chosen.subgraph() != 0) {
    // These describe the old first subgraph.
    for (const char* name : {kEntryName, kMetricsName}) {
      if (const auto index = runtime::find_subgraph(model, name)) editor.clear_subgraph(*index);
    }
    if (const auto buffer = runtime::find_metadata(model)) editor.clear_buffer(*buffer);
  }
  editor.set_main(editor.keep(&runtime::subgraph(model, chosen.subgraph())));
  editor.set_signatures(
      {schema::CreateSignature(editor.builder(), editor.keep(chosen.inputs()),
                               editor.keep(chosen.outputs()), editor.keep(chosen.key()), 0)});
  return editor.finish();
}

}  // namespace litejet::validation
