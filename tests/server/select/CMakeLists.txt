privsq_test(select privsq_vault privsq_scan)
