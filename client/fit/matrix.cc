#include "client/fit/matrix.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <numeric>

namespace privsq {
namespace {

// Eigen stores by columns, so this view is of the transpose.
Eigen::Map<const Eigen::MatrixXd> Flipped(const Matrix& matrix) {
  const auto size = static_cast<Eigen::Index>(matrix.size());
  return {matrix.data(), size, size};
}

Matrix FromFlipped(const Eigen::MatrixXd& flipped) {
  Matrix matrix(flipped.rows());
  std::copy_n(flipped.data(), flipped.size(), matrix.data());
  return matrix;
}

}  // namespace

Matrix Matrix::Transposed() const { return FromFlipped(Flipped(*this).transpose()); }

Matrix operator*(const Matrix& a, const Matrix& b) { return FromFlipped(Flipped(b) * Flipped(a)); }

std::vector<double> operator*(const Matrix& a, const std::vector<double>& x) {
  std::vector<double> product(a.size());
  for (size_t row = 0; row < a.size(); ++row) {
    product[row] = std::inner_product(x.begin(), x.end(), a.data() + row * a.size(), 0.0);
  }
  return product;
}

double Dot(const std::vector<double>& x, const std::vector<double>& y) {
  return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
}

Matrix Spectrum::WithValues(const std::vector<double>& others) const {
  Matrix scaled = vectors;
  for (size_t row = 0; row < scaled.size(); ++row) {
    for (size_t column = 0; column < scaled.size(); ++column) scaled(row, column) *= others[column];
  }
  return scaled * vectors.Transposed();
}

Spectrum Decompose(const Matrix& symmetric) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(Flipped(symmetric));
  return {{solver.eigenvalues().begin(), solver.eigenvalues().end()},
          FromFlipped(solver.eigenvectors().transpose())};
}

}  // namespace privsq
