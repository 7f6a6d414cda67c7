#include "common/load/decoders.h"

#include <iconv.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>

#include "common/model/printable.h"

namespace privsq {
namespace {

constexpr size_t kInputBytes = size_t{64} << 10;

class GzipStream final : public ByteStream {
 public:
  explicit GzipStream(std::unique_ptr<ByteStream> packed) : packed_(std::move(packed)) {
    inflateInit2(&state_, MAX_WBITS + 16);
  }
  ~GzipStream() override { inflateEnd(&state_); }

  absl::StatusOr<size_t> Read(std::span<char> buffer) override {
    state_.next_out = reinterpret_cast<Bytef*>(buffer.data());
    state_.avail_out = static_cast<uInt>(buffer.size());
    while (state_.avail_out == buffer.size()) {
      if (state_.avail_in == 0) {
        PRIVSQ_ASSIGN_OR_RETURN(state_.avail_in, packed_->Read(input_));
        state_.next_in = reinterpret_cast<Bytef*>(input_.data());
        if (state_.avail_in == 0 && between_members_) break;
      }
      const int result = inflate(&state_, Z_NO_FLUSH);
      if (result != Z_OK && result != Z_STREAM_END) {
        return BadInput("the gzip data is damaged or cut short; copy the file again");
      }
      between_members_ = result == Z_STREAM_END;
      if (between_members_) inflateReset(&state_);
    }
    return buffer.size() - state_.avail_out;
  }

 private:
  std::unique_ptr<ByteStream> packed_;
  std::string input_ = std::string(kInputBytes, 0);
  z_stream state_{};
  bool between_members_ = false;
};

class IconvStream final : public ByteStream {
 public:
  IconvStream(std::unique_ptr<ByteStream> text, iconv_t converter, std::string encoding)
      : text_(std::move(text)), converter_(converter), encoding_(std::move(encoding)) {}
  ~IconvStream() override { iconv_close(converter_); }

  absl::StatusOr<size_t> Read(std::span<char> buffer) override {
    while (used_ == output_.size() && more_) PRIVSQ_RETURN_IF_ERROR(Refill());
    const size_t count = output_.copy(buffer.data(), buffer.size(), used_);
    used_ += count;
    return count;
  }

 private:
  absl::Status Refill() {
    PRIVSQ_ASSIGN_OR_RETURN(more_, text_->Append(kInputBytes, input_));
    output_.resize(4 * input_.size());
    char* in = input_.data();
    char* out = output_.data();
    size_t in_left = input_.size();
    size_t out_left = output_.size();
    const bool stopped = iconv(converter_, &in, &in_left, &out, &out_left) == size_t(-1);
    const bool invalid = stopped && (errno == EILSEQ || !more_);
    input_.erase(0, input_.size() - in_left);
    output_.resize(output_.size() - out_left);
    used_ = 0;
    line_ += std::count(output_.begin(), output_.end(), '\n');
    if (!invalid) return absl::OkStatus();
    return BadInput("line ", line_, " is not in the encoding ", Quoted(encoding_),
                    "; check --encoding");
  }

  std::unique_ptr<ByteStream> text_;
  iconv_t converter_;
  std::string encoding_;
  std::string input_;
  std::string output_;
  size_t used_ = 0;
  int64_t line_ = 1;
  bool more_ = true;
};

}  // namespace

std::unique_ptr<ByteStream> Gunzipped(std::unique_ptr<ByteStream> packed) {
  return std::make_unique<GzipStream>(std::move(packed));
}

absl::StatusOr<std::unique_ptr<ByteStream>> Transcoded(std::unique_ptr<ByteStream> text,
                                                       const std::string& encoding) {
  // Python's spelling of the first name is common, and iconv lacks it.
  iconv_t converter = iconv_open("UTF-8", encoding == "latin-1" ? "latin1" : encoding.c_str());
  if (converter == reinterpret_cast<iconv_t>(-1)) {
    return BadInput("--encoding ", Quoted(encoding), " is unknown; `iconv -l` lists the names");
  }
  return std::make_unique<IconvStream>(std::move(text), converter, encoding);
}

}  // namespace privsq
