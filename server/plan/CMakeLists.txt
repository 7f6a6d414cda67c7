privsq_library(plan PUBLIC privsq_model system::gmpxx system::gmp PRIVATE Boost::headers)
