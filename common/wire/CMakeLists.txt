privsq_library(wire PUBLIC privsq_model privsq_oracle_proto PRIVATE OpenSSL::Crypto)
