#include <dlfcn.h>

#include "common/load/decoders.h"
#include "common/load/parquet/module.h"
#include "common/model/printable.h"

namespace privsq {
namespace {

absl::StatusOr<const PrivsqParquetModule*> LoadModule() {
  std::error_code ignored;
  const std::filesystem::path folder =
      std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path();
  const std::filesystem::path path = folder / "../lib/privsq/libprivsq_parquet.so";
  const bool present = !folder.empty() && std::filesystem::exists(path, ignored);
  void* library = present ? dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL) : nullptr;
  void* module = library == nullptr ? nullptr : dlsym(library, kPrivsqParquetSymbol);
  if (module != nullptr) return static_cast<const PrivsqParquetModule*>(module);
  return BadInput("this is a Parquet file, and this build cannot read those (",
                  present ? dlerror() : "it was made without Apache Arrow",
                  "); export the table as CSV, or build with -DPRIVSQ_ARROW_DIR");
}

class ParquetStream final : public ByteStream {
 public:
  ParquetStream(const PrivsqParquetModule& module, int descriptor, int64_t size, int64_t& position)
      : module_(module), reader_(module.open(descriptor)), size_(size), position_(position) {}
  ~ParquetStream() override { module_.close(reader_); }

  absl::StatusOr<size_t> Read(std::span<char> buffer) override {
    if (left_.empty()) {
      const PrivsqParquetPiece piece = module_.next(reader_);
      const absl::string_view bytes(piece.bytes, piece.size);
      if (piece.failed) return BadInput("the Parquet file cannot be read: ", Printable(bytes));
      left_ = bytes;
      position_ = static_cast<int64_t>(piece.done * static_cast<double>(size_));
    }
    const size_t count = left_.copy(buffer.data(), buffer.size());
    left_.remove_prefix(count);
    return count;
  }

 private:
  const PrivsqParquetModule& module_;
  void* reader_;
  int64_t size_;
  int64_t& position_;
  absl::string_view left_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ByteStream>> ParquetAsCsv(int descriptor, int64_t size,
                                                         int64_t& position) {
  PRIVSQ_ASSIGN_OR_RETURN(const PrivsqParquetModule* module, LoadModule());
  return std::make_unique<ParquetStream>(*module, descriptor, size, position);
}

}  // namespace privsq
