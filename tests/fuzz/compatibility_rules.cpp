#include "compatibility/rules.h"
#include "target.h"

using namespace litejet;

void fuzz(ByteView bytes) {
  const std::vector<compatibility::Rule> rules =
      compatibility::parse_rules(litejet::characters_of(bytes));
  const DeviceInfo device{
      .backend = Backend::OpenGl, .name = "Adreno (TM) 640", .driver = "OpenGL ES 3.2 V@0502.0"};
  compatibility::deciding_rule(rules, device, std::nullopt);
  compatibility::deciding_rule(rules, device, AndroidBuild{"29", "Pixel 4", "flame", "Google"});
}
