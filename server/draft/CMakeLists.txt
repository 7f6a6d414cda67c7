privsq_library(draft HOT PUBLIC privsq_load privsq_noise PRIVATE privsq_vault OpenSSL::Crypto)
