privsq_test(ledger privsq_ledger SQLite::SQLite3)
