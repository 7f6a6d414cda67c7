privsq_library(rules PUBLIC privsq_learn PRIVATE absl::inlined_vector)
