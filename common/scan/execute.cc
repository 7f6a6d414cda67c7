#include <bit>

#include "common/scan/instruction.h"
#include "common/table/transpose.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "common/scan/execute.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
#include "common/scan/bit_kernels-inl.h"
#include "common/scan/row_kernels-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace privsq::scan::HWY_NAMESPACE {
namespace {

// An instruction with its registers at hand.
struct Call {
  const Instruction& step;
  const Frame& frame;

  Register operator[](int operand) const { return frame.registers[step.in[operand]]; }
  template <typename T>
  const T* in(int operand) const {
    return static_cast<const T*>((*this)[operand].data);
  }
  template <typename T>
  T* out() const {
    return static_cast<T*>(frame.registers[step.out].data);
  }
  template <typename T>
  const T* data() const {
    return static_cast<const T*>(step.data);
  }
  const uint64_t* plane(int index) const {
    return data<Column>()->planes.At(frame.first_row, index);
  }
  size_t words() const { return frame.rows / 64; }
};

HWY_INLINE void Borrow(Call call) {
  const Code code = call.step.code;
  const void* data = code == Code::kPlane  ? call.plane(call.step.small)
                     : code == Code::kLive ? call.frame.live
                                           : call.step.data;
  call.frame.registers[call.step.out] = {const_cast<void*>(data), 0};
  if (code != Code::kPlane) return;
  const uint64_t* next = call.data<Column>()->planes.At(call.frame.next_row, call.step.small);
  for (size_t word = 0; word < call.words(); word += kChunkWords)
    __builtin_prefetch(next + word, 0, 2);
}

template <typename Gate>
HWY_INLINE void RunGate(Call call, Gate gate) {
  ApplyGate(call.in<uint64_t>(0), call.in<uint64_t>(1), call.words(), call.out<uint64_t>(), gate);
}

template <typename Load, typename Test>
HWY_INLINE void Compare(Call call, Load load, Test test) {
  GatherBits<uint64_t>(call.frame.rows, call.out<uint64_t>(),
                       [=, a = call[0], b = call[1]](size_t row)
                           HWY_ATTR { return test(load(a, row), load(b, row)); });
}

HWY_NOINLINE void MakeBits(Call call) {
  const auto numbers = [](Register x, size_t row) HWY_ATTR { return NumbersAt(x, row); };
  const auto ranks = [](Register x, size_t row) HWY_ATTR { return IntegersAt(x, row); };
  const auto less = [](auto a, auto b) HWY_ATTR { return hn::Lt(a, b); };
  const auto equal = [](auto a, auto b) HWY_ATTR { return hn::Eq(a, b); };
  switch (call.step.code) {
    case Code::kAnd:
      return RunGate(call, [](auto a, auto b) HWY_ATTR { return hn::And(a, b); });
    case Code::kAndNot:
      return RunGate(call, [](auto a, auto b) HWY_ATTR { return hn::AndNot(b, a); });
    case Code::kOr:
      return RunGate(call, [](auto a, auto b) HWY_ATTR { return hn::Or(a, b); });
    case Code::kXor:
      return RunGate(call, [](auto a, auto b) HWY_ATTR { return hn::Xor(a, b); });
    case Code::kAtLeast:
      return AtLeast(call.plane(0), call.step.small, call.data<Column>()->width, call.step.large,
                     call.words(), call.out<uint64_t>());
    case Code::kNumberLess:
      return Compare(call, numbers, less);
    case Code::kNumberEqual:
      return Compare(call, numbers, equal);
    case Code::kRankLess:
      return Compare(call, ranks, less);
    case Code::kRankEqual:
      return Compare(call, ranks, equal);
    default:
      GatherBits<uint32_t>(call.frame.rows, call.out<uint64_t>(),
                           [index = call.in<uint32_t>(0)](size_t row) HWY_ATTR {
                             const hn::CappedTag<uint32_t, kConstantLanes> d;
                             return hn::Not(hn::Eq(hn::LoadU(d, index + row), hn::Zero(d)));
                           });
  }
}

HWY_NOINLINE void MakeIndex(Call call) {
  const size_t rows = call.frame.rows;
  const int32_t small = call.step.small;
  auto* HWY_RESTRICT out = call.out<uint32_t>();
  switch (call.step.code) {
    case Code::kCodes:
      return UnpackNarrowCodes(call.plane(0), small, rows, call.step.large, out);
    case Code::kMappedCodes:
      return UnpackThroughTable(call.data<ByteMap>()->column->planes.At(call.frame.first_row),
                                small, rows, call.data<ByteMap>()->bytes.data(), out);
    case Code::kZeroOrOne:
      return SpreadBits<uint32_t>(call.in<uint64_t>(0), rows, 1, out);
    case Code::kMap:
      return FillByRow(rows, out,
                       [index = call.in<uint32_t>(0), table = call.data<uint32_t>()](size_t row) {
                         return table[index[row]];
                       });
    case Code::kCombine:
      return Fill<FullIndexTag>(rows, out, [=, a = call[0], b = call[1]](size_t row) HWY_ATTR {
        return hn::Add(hn::Mul(IndexesAt(a, row), hn::Set(FullIndexTag(), small)),
                       IndexesAt(b, row));
      });
    case Code::kReplace:
      return Fill<FullIndexTag>(rows, out, [=, a = call[0], b = call[1]](size_t row) HWY_ATTR {
        const FullIndexTag d;
        return hn::IfThenElse(hn::Eq(IndexesAt(b, row), hn::Zero(d)), IndexesAt(a, row),
                              hn::Set(d, small));
      });
    case Code::kLevel:
      return Fill<IndexTag>(
          rows, out,
          [=, x = call[0], first = std::bit_cast<double>(call.step.large)](size_t row) HWY_ATTR {
            const auto level = hn::Sub(NumbersAt(x, row), Every(first));
            return hn::DemoteTo(IndexTag(), ClampNumbers(level, 0, small));
          });
    case Code::kSearchNarrow:
      return Search(call.in<uint32_t>(0), rows, *call.data<SearchTree>(), out);
    default:
      Search(call.in<uint64_t>(0), rows, *call.data<SearchTree>(), out);
  }
}

HWY_NOINLINE void MakeIntegers(Call call) {
  const size_t rows = call.frame.rows;
  auto* out = call.out<uint64_t>();
  switch (call.step.code) {
    case Code::kRanks:
      return UnpackCodes(call.plane(0), call.data<Column>()->width, rows, call.step.large, out);
    case Code::kFingerprints:
      return UnpackCodes(call.plane(call.data<Column>()->fingerprint_plane()), 64, rows, 0, out);
    case Code::kCodeOfNumber:
      return Fill<IntegerTag>(
          rows, out, [x = call[0]](size_t row) HWY_ATTR { return CodesOf(NumbersAt(x, row)); });
    case Code::kMask:
      return SpreadBits<uint64_t>(call.in<uint64_t>(0), rows, UINT64_MAX, out);
    default:
      Fill<IntegerTag>(
          rows, out,
          [x = call[0], mask = call[1], round = Rounding(*call.data<Grid>())](size_t row)
              HWY_ATTR { return round(NumbersAt(x, row), IntegersAt(mask, row)); });
  }
}

template <typename Function>
HWY_INLINE void Unary(Call call, Function f) {
  Fill(call.frame.rows, call.out<double>(),
       [=, a = call[0]](size_t row) HWY_ATTR { return f(NumbersAt(a, row)); });
}

template <typename Function>
HWY_INLINE void Binary(Call call, Function f) {
  Fill(call.frame.rows, call.out<double>(), [=, a = call[0], b = call[1]](size_t row) HWY_ATTR {
    return f(NumbersAt(a, row), NumbersAt(b, row));
  });
}

HWY_NOINLINE void Calculate(Call call) {
  switch (call.step.code) {
    case Code::kAdd:
      return Binary(call, [](auto a, auto b) HWY_ATTR { return hn::Add(a, b); });
    case Code::kSubtract:
      return Binary(call, [](auto a, auto b) HWY_ATTR { return hn::Sub(a, b); });
    case Code::kMultiply:
      return Binary(call, [](auto a, auto b) HWY_ATTR { return hn::Mul(a, b); });
    case Code::kDivide:
      return Binary(call, [](auto a, auto b) HWY_ATTR {
        return hn::IfThenZeroElse(hn::Eq(b, Every(0)), hn::Div(a, b));
      });
    case Code::kMin:
      return Binary(call,
                    [](auto a, auto b) HWY_ATTR { return hn::IfThenElse(hn::Lt(a, b), a, b); });
    case Code::kMax:
      return Binary(call,
                    [](auto a, auto b) HWY_ATTR { return hn::IfThenElse(hn::Gt(a, b), a, b); });
    case Code::kAbs:
      return Unary(call, [](auto a) HWY_ATTR { return hn::Abs(a); });
    case Code::kFloor:
      return Unary(call, [](auto a) HWY_ATTR { return hn::Floor(a); });
    case Code::kTruncate:
      return Unary(call, [](auto a) HWY_ATTR { return hn::Trunc(a); });
    case Code::kSigmoid:
      return Unary(call, [](auto a) HWY_ATTR { return Sigmoid(a); });
    case Code::kIf:
      return Fill(call.frame.rows, call.out<double>(),
                  [mask = call[0], a = call[1], b = call[2]](size_t row) HWY_ATTR {
                    return hn::IfThenElse(hn::MaskFromVec(NumbersAt(mask, row)), NumbersAt(a, row),
                                          NumbersAt(b, row));
                  });
    default:
      Fill(call.frame.rows, call.out<double>(),
           [a = call[0], b = call[1], c = call[2]](size_t row) HWY_ATTR {
             return hn::Add(hn::Mul(NumbersAt(a, row), NumbersAt(b, row)), NumbersAt(c, row));
           });
  }
}

HWY_NOINLINE void MakeNumbers(Call call) {
  const size_t rows = call.frame.rows;
  const Register a = call[0];
  const auto* index = call.in<int32_t>(0);
  const auto* table = call.data<double>();
  auto* HWY_RESTRICT out = call.out<double>();
  switch (call.step.code) {
    case Code::kNumberOfIndex:
      return Fill(rows, out,
                  [=, first = std::bit_cast<double>(call.step.large)](size_t row) HWY_ATTR {
                    return hn::Add(hn::PromoteTo(NumberTag(), hn::LoadU(IndexTag(), index + row)),
                                   Every(first));
                  });
    case Code::kNumberOfInteger:
      return Fill(rows, out, [=](size_t row) HWY_ATTR {
        return hn::ConvertTo(NumberTag(), IntegersAt(a, row));
      });
    case Code::kNumberOfRank:
      return Fill<IntegerTag>(rows, out, [=](size_t row) HWY_ATTR {
        const auto rank = IntegersAt(a, row);
        return hn::Or(hn::Abs(rank), hn::And(rank, hn::Set(IntegerTag(), INT64_MIN)));
      });
    case Code::kDatePart:
      Unary(call, [](auto x) HWY_ATTR { return ClampNumbers(x, Date::kFirst, Date::kLast); });
      for (size_t row = 0; row < rows; ++row) {
        out[row] =
            PartOf(Date{static_cast<int32_t>(out[row])}, static_cast<DatePart>(call.step.small));
      }
      return;
    case Code::kHash:
      return HashWords(call.in<uint64_t>(0), rows, call.data<int64_t>(), out);
    case Code::kLookup:
      return FillByRow(rows, out, [=](size_t row) { return table[index[row]]; });
    case Code::kAddLookup:
      return FillByRow(rows, out, [=, sums = call.in<double>(1)](size_t row) {
        return table[index[row]] + sums[row];
      });
    default:
      Calculate(call);
  }
}

HWY_INLINE uint32_t CountRows(Call call) {
  const auto* a = call.in<uint64_t>(0);
  const auto* b = call.in<uint64_t>(1);
  if (call.step.code == Code::kCountAnd) {
    return CountBits(call.words(), [=](size_t i) HWY_ATTR {
      return hn::And(LoadWords(a + i), LoadWords(b + i));
    });
  }
  const auto* c = call.in<uint64_t>(2);
  if (call.step.code == Code::kCountAnd3) {
    return CountBits(call.words(), [=](size_t i) HWY_ATTR {
      return hn::And(hn::And(LoadWords(a + i), LoadWords(b + i)), LoadWords(c + i));
    });
  }
  return CountBits(call.words(), [=](size_t i) HWY_ATTR {
    return hn::And(hn::Xor(LoadWords(a + i), LoadWords(b + i)), LoadWords(c + i));
  });
}

HWY_NOINLINE int64_t SumRows(Call call) {
  const Rounding round(*call.data<Grid>());
  const Register a = call[0];
  const Register b = call[1];
  if (call.step.code == Code::kSum) {
    return SumOver(call.frame.rows, [=](size_t row) HWY_ATTR {
      return round(NumbersAt(a, row), IntegersAt(b, row));
    });
  }
  return SumOver(call.frame.rows, [=, mask = call[2]](size_t row) HWY_ATTR {
    return round(hn::Mul(NumbersAt(a, row), NumbersAt(b, row)), IntegersAt(mask, row));
  });
}

HWY_INLINE void Accumulate(Call call) {
  const Frame& frame = call.frame;
  const int32_t first = call.step.small;
  if (call.step.code < Code::kSum) {
    frame.counts[first] += CountRows(call);
  } else if (call.step.code < Code::kCountByIndex) {
    frame.sums[first] += SumRows(call);
  } else if (call.step.code == Code::kCountByIndex) {
    AddByIndex(call.in<uint32_t>(0), call.in<uint32_t>(1), frame.rows, *call.data<Copies>(),
               frame.counts + first);
  } else {
    AddByIndex(call.in<uint32_t>(0), call.in<int64_t>(1), frame.rows, *call.data<Copies>(),
               frame.sums + first);
  }
}

void ExecuteKernel(const Instruction* instructions, size_t count, const Frame& frame) {
  for (size_t i = 0; i < count; ++i) {
    const Call call{instructions[i], frame};
    switch (KindOf(call.step.code)) {
      case Kind::kBorrowed:
        Borrow(call);
        break;
      case Kind::kBits:
        MakeBits(call);
        break;
      case Kind::kIndex:
        MakeIndex(call);
        break;
      case Kind::kWide:
        call.step.code < Code::kNumberOfIndex ? MakeIntegers(call) : MakeNumbers(call);
        break;
      case Kind::kNone:
        Accumulate(call);
    }
  }
}

}  // namespace
}  // namespace privsq::scan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace privsq::scan {

HWY_EXPORT(ExecuteKernel);

void Execute(const Instruction* instructions, size_t count, const Frame& frame) {
  HWY_DYNAMIC_DISPATCH(ExecuteKernel)(instructions, count, frame);
}

}  // namespace privsq::scan
#endif
