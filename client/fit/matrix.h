// The little dense linear algebra that fitting needs. Eigen is slow to compile, so only matrix.cc
// sees it.
#pragma once

#include <cstddef>
#include <vector>

namespace privsq {

// Square, and stored by rows.
class Matrix {
 public:
  explicit Matrix(size_t size = 0) : size_(size), entries_(size * size) {}

  size_t size() const { return size_; }
  double& operator()(size_t row, size_t column) { return entries_[row * size_ + column]; }
  double operator()(size_t row, size_t column) const { return entries_[row * size_ + column]; }
  double* data() { return entries_.data(); }
  const double* data() const { return entries_.data(); }

  Matrix Transposed() const;

 private:
  size_t size_;
  std::vector<double> entries_;
};

Matrix operator*(const Matrix& a, const Matrix& b);
std::vector<double> operator*(const Matrix& a, const std::vector<double>& x);
double Dot(const std::vector<double>& x, const std::vector<double>& y);

// A symmetric matrix as vectors * diag(values) * vectors'.
struct Spectrum {
  std::vector<double> values;
  Matrix vectors;  // In columns.

  Matrix WithValues(const std::vector<double>& others) const;
};
Spectrum Decompose(const Matrix& symmetric);

}  // namespace privsq
