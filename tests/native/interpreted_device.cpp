// Takes the place of CUDA's driver with a Hopper whose kernels run in the interpreter, so that
// every test can check that device's schedules. The linker sends two of Litejet's calls here.
#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>

#include "device/replay.h"
#include "kernel_interpreter.h"

namespace litejet {
namespace {

/// A device is given only text, so each kernel is remembered by its text.
struct PrintedKernels {
  std::mutex mutex;
  std::map<std::string, shader::Kernel> by_code;
};

PrintedKernels& printed() {
  static PrintedKernels kernels;
  return kernels;
}

struct InterpretedProgram final : Program {
  explicit InterpretedProgram(std::string text) : code(std::move(text)) {
    const std::lock_guard lock(printed().mutex);
    const auto found = printed().by_code.find(code);
    require(found != printed().by_code.end(), "the kernel is of another process");
    kernel = found->second;
  }

  std::string code;
  shader::Kernel kernel;
};

class HostMemory final : public Memory {
 public:
  explicit HostMemory(int64_t bytes)
      : Memory(Backend::Cuda, bytes), bytes_(static_cast<size_t>(bytes), std::byte{0xFF}) {
    set_handle(reinterpret_cast<uint64_t>(bytes_.data()));
  }

  void write(ByteView bytes) override { std::ranges::copy(bytes, bytes_.begin()); }
  void read(std::span<std::byte> bytes) override {
    std::copy_n(bytes_.begin(), bytes.size(), bytes.begin());
  }

 private:
  Bytes bytes_;
};

class InterpretedRecording final : public Replayer {
 public:
  InterpretedRecording(Commands commands, Programs programs)
      : commands_(std::move(commands)),
        programs_(std::move(programs)),
        kernels_(kernels_of(commands_.dispatches)) {
    for (Buffer& block : commands_.blocks) {
      if (block.handle == 0) block = own_.emplace_back(std::max(block.bytes, kAlarmBytes)).buffer();
    }
  }

  bool run(const Call& call) override {
    std::ranges::copy(call.bound, commands_.blocks.begin());
    if (commands_.alarm)
      std::ranges::fill(bytes_in({*commands_.alarm, 0, kAlarmBytes}), std::byte{});
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      const std::span place = bytes_in(commands_.inputs[i]);
      std::memcpy(place.data(), call.inputs[i], place.size());
    }
    copy(commands_.copies_in);
    replay(commands_.dispatches, call);
    copy(commands_.copies_out);
    if (commands_.alarm && read_first_byte({*commands_.alarm, 0, 1}, call.wait) != 0) return false;
    for (size_t i = 0; i < call.outputs.size(); ++i)
      std::ranges::copy(bytes_in(commands_.outputs[i]), static_cast<std::byte*>(call.outputs[i]));
    return true;
  }

 private:
  std::span<std::byte> bytes_in(const Region& region) const {
    return {reinterpret_cast<std::byte*>(commands_.blocks[region.block].handle) + region.offset,
            static_cast<size_t>(region.bytes)};
  }

  void copy(const std::vector<Copy>& copies) const {
    for (const auto& [from, to] : copies) std::ranges::copy(bytes_in(from), bytes_in(to).begin());
  }

  void launch(size_t kernel) override {
    const Dispatch& dispatch = *kernels_[kernel];
    std::vector<std::span<std::byte>> arguments;
    arguments.reserve(dispatch.arguments.size());
    for (const Region& region : dispatch.arguments) arguments.push_back(bytes_in(region));
    shader::interpret(static_cast<const InterpretedProgram&>(*programs_[dispatch.program]).kernel,
                      dispatch.groups, arguments);
  }

  void end_piece() override {}

  uint8_t read_first_byte(const Region& region, Wait /*wait*/) override {
    return std::to_integer<uint8_t>(bytes_in(region)[0]);
  }

  Commands commands_;
  Programs programs_;
  std::vector<const Dispatch*> kernels_;
  std::deque<HostMemory> own_;
};

class InterpretedDevice final : public Device {
 public:
  InterpretedDevice() { capabilities_ = hopper(); }

  const DeviceInfo& info() const override { return info_; }

  Programs compile(std::span<const Source> sources) override {
    Programs programs;
    for (const Source& source : sources)
      programs.push_back(std::make_shared<InterpretedProgram>(source.code));
    return programs;
  }

  std::vector<Bytes> save(const Programs& programs) override {
    std::vector<Bytes> binaries;
    for (const auto& program : programs) {
      const ByteView code = bytes_of(static_cast<const InterpretedProgram&>(*program).code);
      binaries.emplace_back(code.begin(), code.end());
    }
    return binaries;
  }

  Programs load(std::span<const Source> /*sources*/, std::span<const ByteView> binaries) override {
    Programs programs;
    for (const ByteView code : binaries) {
      programs.push_back(std::make_shared<InterpretedProgram>(
          std::string(reinterpret_cast<const char*>(code.data()), code.size())));
    }
    return programs;
  }

  std::shared_ptr<Memory> allocate(int64_t bytes, const void* contents) override {
    auto memory = std::make_shared<HostMemory>(bytes);
    if (contents != nullptr)
      memory->write({static_cast<const std::byte*>(contents), static_cast<size_t>(bytes)});
    return memory;
  }

  std::unique_ptr<Recording> record(const Commands& commands, Programs programs) override {
    return std::make_unique<InterpretedRecording>(commands, std::move(programs));
  }

  void check(const Buffer& /*buffer*/, bool /*is_written*/) override {
    fail("it takes no buffer of the caller's");
  }

 private:
  DeviceInfo info_{Backend::Cuda, 0, "Interpreter", "sm_90", true};
};

class InterpretedDriver final : public Driver {
 public:
  int device_count() const override { return 1; }
  DeviceInfo describe(int /*index*/) override { return device_.info(); }
  Device& open(int /*index*/) override { return device_; }

 private:
  InterpretedDevice device_;
};

}  // namespace

std::unique_ptr<Driver> load_interpreter() asm("__wrap_" LOAD_CUDA);
Source print_as_usual(const shader::Kernel& kernel,
                      const Capabilities& device) asm("__real_" PRINT);
Source print_and_remember(const shader::Kernel& kernel,
                          const Capabilities& device) asm("__wrap_" PRINT);

std::unique_ptr<Driver> load_interpreter() { return std::make_unique<InterpretedDriver>(); }

Source print_and_remember(const shader::Kernel& kernel, const Capabilities& device) {
  Source source = print_as_usual(kernel, device);
  const std::lock_guard lock(printed().mutex);
  printed().by_code.try_emplace(source.code, kernel);
  return source;
}

}  // namespace litejet
