#include "media/sound.h"

#include <samplerate.h>
#include <sndfile.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "media/codecs.h"

namespace litejet::media {
namespace {

struct Sound {
  int rate = 0;
  int channels = 0;
  std::vector<float> samples;

  size_t frames() const { return samples.size() / channels; }
};

struct SoundSource {
  ByteView bytes;
  sf_count_t position = 0;

  static SoundSource& of(void* user) { return *static_cast<SoundSource*>(user); }
  sf_count_t size() const { return static_cast<sf_count_t>(bytes.size()); }
};

constexpr SF_VIRTUAL_IO kFromSoundSource{
    .get_filelen = [](void* user) { return SoundSource::of(user).size(); },
    .seek =
        [](sf_count_t offset, int whence, void* user) {
          SoundSource& source = SoundSource::of(user);
          if (whence != SEEK_SET) offset += whence == SEEK_CUR ? source.position : source.size();
          return source.position = std::clamp<sf_count_t>(offset, 0, source.size());
        },
    .read =
        [](void* place, sf_count_t wanted, void* user) {
          SoundSource& source = SoundSource::of(user);
          const sf_count_t count = std::min(wanted, source.size() - source.position);
          std::copy_n(source.bytes.begin() + source.position, count,
                      static_cast<std::byte*>(place));
          source.position += count;
          return count;
        },
    .tell = [](void* user) { return SoundSource::of(user).position; }};

Sound decode_sound(ByteView file) {
  constexpr sf_count_t kFramesAtOnce = 1 << 12;
  SoundSource source{file};
  SF_VIRTUAL_IO functions = kFromSoundSource;
  SF_INFO info{};
  const std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> decoder(
      LITEJET_CODEC(sf_open_virtual)(&functions, SFM_READ, &info, &source),
      LITEJET_CODEC(sf_close));
  const auto check = [&] {
    require(decoder && LITEJET_CODEC(sf_error)(decoder.get()) == SF_ERR_NO_ERROR,
            "the sound is damaged, or of a rare kind ({})",
            LITEJET_CODEC(sf_strerror)(decoder.get()));
  };
  check();
  Sound sound{info.samplerate, info.channels};
  // The length in the header is not used, since a recorder that streams cannot know it.
  std::vector<float> block(kFramesAtOnce * info.channels);
  const auto read = LITEJET_CODEC(sf_readf_float);
  while (const sf_count_t frames = read(decoder.get(), block.data(), kFramesAtOnce)) {
    check();
    sound.samples.insert(sound.samples.end(), block.begin(),
                         block.begin() + frames * info.channels);
  }
  check();
  require(!sound.samples.empty(), "the sound has no samples");
  return sound;
}

Sound with_channels(Sound sound, int channels) {
  if (sound.channels == channels) return sound;
  require(sound.channels == 1 || channels == 1, "it has {} channels, and the model takes {}",
          sound.channels, channels);
  Sound mixed{sound.rate, channels};
  for (auto frame = sound.samples.begin(); frame != sound.samples.end(); frame += sound.channels) {
    const float sum = std::accumulate(frame, frame + sound.channels, 0.0F);
    mixed.samples.insert(mixed.samples.end(), channels, sum / static_cast<float>(sound.channels));
  }
  return mixed;
}

Sound at_rate(Sound sound, int rate) {
  if (sound.rate == rate) return sound;
  const double ratio = static_cast<double>(rate) / sound.rate;
  require(LITEJET_CODEC(src_is_valid_ratio)(ratio) != 0,
          "its {} Hz are too far from the model's {}", sound.rate, rate);
  const long frames = std::max(std::lround(static_cast<double>(sound.frames()) * ratio), 1L);
  Sound resampled{rate, sound.channels, std::vector<float>(frames * sound.channels)};
  SRC_DATA work{.data_in = sound.samples.data(),
                .data_out = resampled.samples.data(),
                .input_frames = static_cast<long>(sound.frames()),
                .output_frames = frames,
                .src_ratio = ratio};
  const int error = LITEJET_CODEC(src_simple)(&work, SRC_SINC_MEDIUM_QUALITY, sound.channels);
  require(error == 0, "it could not be resampled ({})", LITEJET_CODEC(src_strerror)(error));
  return resampled;
}

}  // namespace

bool is_sound(ByteView file) {
  const std::string_view start = characters_of(file);
  return (start.size() >= 12 && start.substr(8, 4) == "WAVE") || start.starts_with("fLaC") ||
         start.starts_with("OggS");
}

std::vector<float> read_sound(ByteView file, int rate, int channels) {
  return at_rate(with_channels(decode_sound(file), channels), rate).samples;
}

}  // namespace litejet::media
