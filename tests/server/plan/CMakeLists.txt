privsq_test(plan privsq_vault privsq_scan)
