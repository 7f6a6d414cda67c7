#include "common/load/parquet/module.h"

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/compute/cast.h>
#include <arrow/csv/writer.h>
#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/file_reader.h>
#include <unistd.h>

#include <exception>
#include <memory>
#include <string>

namespace {

class Reader {
 public:
  explicit Reader(int descriptor) : descriptor_(descriptor) {}

  PrivsqParquetPiece Next() {
    try {
      const arrow::Status status = Advance();
      if (status.ok()) {
        return {reinterpret_cast<const char*>(csv_->data()), static_cast<size_t>(csv_->size()),
                false, static_cast<double>(rows_) / static_cast<double>(total_rows_ + 1)};
      }
      error_ = status.message();
    } catch (const std::exception& exception) {
      error_ = exception.what();
    }
    return {error_.data(), error_.size(), true, 0};
  }

 private:
  arrow::Status Open() {
    ARROW_ASSIGN_OR_RAISE(auto file, arrow::io::ReadableFile::Open(dup(descriptor_)));
    parquet::arrow::FileReaderBuilder builder;
    ARROW_RETURN_NOT_OK(builder.Open(file));
    parquet::ArrowReaderProperties properties;
    properties.set_batch_size(8192);
    properties.set_pre_buffer(false);  // It would hold the whole file in memory.
    ARROW_RETURN_NOT_OK(builder.properties(properties)->Build(&file_));
    total_rows_ = file_->parquet_reader()->metadata()->num_rows();
    ARROW_ASSIGN_OR_RAISE(batches_, file_->GetRecordBatchReader());
    return arrow::Status::OK();
  }

  // Lists, structures and pandas' index have no place in a table.
  static bool IsColumn(const arrow::Field& field) {
    return arrow::compute::CanCast(*field.type(), *arrow::utf8()) &&
           !field.name().starts_with("__index_level_");
  }

  arrow::Status Advance() {
    auto options = arrow::csv::WriteOptions::Defaults();
    options.include_header = batches_ == nullptr;
    std::shared_ptr<arrow::RecordBatch> batch;
    if (options.include_header) {
      ARROW_RETURN_NOT_OK(Open());
      ARROW_ASSIGN_OR_RAISE(batch, arrow::RecordBatch::MakeEmpty(batches_->schema()));
    } else {
      do {
        ARROW_RETURN_NOT_OK(batches_->ReadNext(&batch));
      } while (batch != nullptr && batch->num_rows() == 0);
    }
    ARROW_ASSIGN_OR_RAISE(auto output, arrow::io::BufferOutputStream::Create());
    if (batch != nullptr) {
      for (int column = batch->num_columns() - 1; column >= 0; --column) {
        if (IsColumn(*batch->schema()->field(column))) continue;
        ARROW_ASSIGN_OR_RAISE(batch, batch->RemoveColumn(column));
      }
      rows_ += batch->num_rows();
      ARROW_RETURN_NOT_OK(arrow::csv::WriteCSV(*batch, options, output.get()));
    }
    return output->Finish().Value(&csv_);
  }

  int descriptor_;
  std::unique_ptr<parquet::arrow::FileReader> file_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
  std::shared_ptr<arrow::Buffer> csv_;
  std::string error_;
  int64_t rows_ = 0;
  int64_t total_rows_ = 0;
};

}  // namespace

extern "C" const PrivsqParquetModule privsq_parquet_v1 = {
    [](int descriptor) -> void* { return new Reader(descriptor); },
    [](void* reader) { return static_cast<Reader*>(reader)->Next(); },
    [](void* reader) { delete static_cast<Reader*>(reader); }};
