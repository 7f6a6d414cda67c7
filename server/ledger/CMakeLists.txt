privsq_library(ledger PUBLIC privsq_model PRIVATE SQLite::SQLite3 OpenSSL::Crypto Threads::Threads)
