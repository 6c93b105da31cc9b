#include "kernels/chain_geometry.h"

namespace litejet::kernels {
namespace {

using graph::Node;

Shape pixels_of(const Shape& image) { return {image[0], image[1], image[2]}; }

bool slides(const Task& task) {
  return !task.group.anchors.empty() && task.anchor().is<graph::Window, graph::Convolution>();
}

/// The frame that a link insists on. Others only need the right number of pixels.
std::optional<Shape> own_frame(const Task& task) {
  if (task.group.anchors.empty()) return std::nullopt;
  const Shape& shape = task.anchor().shape;
  if (slides(task)) return pixels_of(shape);
  if (task.anchor().is<graph::MatMul>() && shape[0] > 1) return Shape{shape[0], shape[1], 1};
  return std::nullopt;
}

int64_t pixel_count(const Task& task) {
  const Shape& shape = task.anchor().shape;
  return task.anchor().is<graph::Reduce>() ? shape[0] : task.anchor().size() / shape.back();
}

bool accepts(const Task& task, const Shape& frame) {
  if (task.group.anchors.empty()) return task.root().size() % element_count(frame) == 0;
  const Node& anchor = task.anchor();
  if (anchor.is_ordering()) return false;
  const bool is_grouped =
      anchor.is<graph::Convolution>() &&
      task.graph[anchor.inputs[0]].shape[3] != task.graph[anchor.inputs[1]].shape[3];
  return !is_grouped && pixel_count(task) == element_count(frame) &&
         own_frame(task).value_or(frame) == frame;
}

Reach reach_through(const Reach& later, const graph::Sliding& axis, int64_t padding) {
  return {(later.size - 1) * axis.stride + (axis.size - 1) * axis.dilation + 1,
          later.stride * axis.stride, later.before * axis.stride + axis.before + padding};
}

/// The geometry of what feeds `link`.
std::optional<LinkGeometry> step_back(const Link& link, const LinkGeometry& own) {
  if (!slides(link.task)) return link.pad ? std::nullopt : std::optional(own);
  const graph::Graph& graph = link.task.graph;
  const Node& anchor = link.task.anchor();
  const Node& operand = graph[anchor.inputs[0]];
  const Shape& source = link.pad ? graph[operand.inputs[0]].shape : operand.shape;
  if (source[0] != operand.shape[0]) return std::nullopt;
  const Shape padding = link.pad ? operand.as<graph::Pad>().before : Shape(4);
  const auto back = [&](const auto& window) {
    return LinkGeometry{pixels_of(source), reach_through(own.rows, window.rows, padding[1]),
                        reach_through(own.columns, window.columns, padding[2])};
  };
  return anchor.is<graph::Window>() ? back(anchor.as<graph::Window>())
                                    : back(anchor.as<graph::Convolution>());
}

Shape last_frame(const std::vector<Link>& links) {
  for (size_t i = links.size(); i-- > 0;) {
    if (const std::optional<Shape> frame = own_frame(links[i].task)) return *frame;
  }
  return {1, pixel_count(links.back().task), 1};
}

}  // namespace

std::vector<LinkGeometry> chain_geometry(const std::vector<Link>& links) {
  std::vector<LinkGeometry> geometry(links.size());
  geometry.back().frame = last_frame(links);
  for (size_t i = links.size() - 1; accepts(links[i].task, geometry[i].frame); --i) {
    if (i == 0) return geometry;
    const std::optional<LinkGeometry> earlier = step_back(links[i], geometry[i]);
    if (!earlier) break;
    geometry[i - 1] = *earlier;
  }
  return {};
}

}  // namespace litejet::kernels
