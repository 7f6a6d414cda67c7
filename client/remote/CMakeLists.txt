privsq_library(remote PUBLIC privsq_model PRIVATE privsq_wire OpenSSL::Crypto)
