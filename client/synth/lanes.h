// Vector code for the fit and the rounding.
//
// A resumed run must repeat its calls bit for bit. So vectors have eight lanes on every processor
// and sums keep one order, where a library would follow the width of the machine.
#pragma once

#include <cstddef>
#include <span>

// Compiles a function for AVX2 as well, and picks at start-up.
#if defined(__x86_64__) && defined(__linux__) && !defined(__SANITIZE_THREAD__)
#define PRIVSQ_VECTORIZED __attribute__((target_clones("avx2", "default")))
#else
#define PRIVSQ_VECTORIZED
#endif

namespace privsq::synth {

inline constexpr int kLanes = 8;
// May stand at any address of a float. Templates and `auto` forget that, so name the type.
// NOLINTNEXTLINE(modernize-use-using): Clang ignores the alignment of a `using`.
typedef float Lanes __attribute__((vector_size(kLanes * sizeof(float)), aligned(4), may_alias));

inline Lanes& LanesAt(float* at) { return *reinterpret_cast<Lanes*>(at); }
inline const Lanes& LanesAt(const float* at) { return *reinterpret_cast<const Lanes*>(at); }
constexpr size_t WholeLanes(size_t count) { return (count + kLanes - 1) / kLanes * kLanes; }

double Dot(std::span<const float> a, std::span<const float> b);
// to += scale * from
void AddScaled(float scale, std::span<const float> from, std::span<float> to);

// out[r][j] = sum over i of in[i][r] * matrix[i][j]. The rows of `matrix` are padded to whole
// lanes, and `out` has room for kLanes more values.
void TransposedProduct(const float* in, const float* matrix, size_t count_i, size_t count_r,
                       size_t count_j, float* out);

}  // namespace privsq::synth
