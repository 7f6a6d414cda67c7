privsq_library(plan PUBLIC privsq_model absl::inlined_vector system::gmpxx system::gmp PRIVATE Boost::headers Eigen3::Eigen)
