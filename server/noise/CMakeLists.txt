privsq_library(noise HOT PUBLIC privsq_model system::gmpxx system::gmp PRIVATE OpenSSL::Crypto)
