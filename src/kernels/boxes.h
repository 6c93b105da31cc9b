#pragma once

#include "kernels/elements.h"

namespace litejet::kernels {

/// Both give `a` if either is NaN.
inline Value smaller(Value a, shader::Operand b) { return binary(ScalarOp::AtMost, a, b); }
inline Value larger(Value a, shader::Operand b) { return binary(ScalarOp::AtLeast, a, b); }

struct Box {
  Value top;
  Value left;
  Value bottom;
  Value right;

  /// From any two opposite corners.
  static Box between(const Values& at) {
    return {smaller(at[0], at[2]), smaller(at[1], at[3]), larger(at[0], at[2]),
            larger(at[1], at[3])};
  }
  Value area() const { return (bottom - top) * (right - left); }
  Value is_empty() const { return binary(ScalarOp::LessEqual, area(), 0); }
};

/// The intersection over the union, or zero if either box is empty.
inline Value overlap(const Box& a, const Box& b) {
  const Value common = larger(smaller(a.bottom, b.bottom) - larger(a.top, b.top), 0) *
                       larger(smaller(a.right, b.right) - larger(a.left, b.left), 0);
  return select(a.is_empty() | b.is_empty(), 0,
                binary(ScalarOp::Div, common, a.area() + b.area() - common));
}

}  // namespace litejet::kernels
